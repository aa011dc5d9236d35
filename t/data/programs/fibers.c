/* Three fibers that wait in one helper. The argument chooses how they switch. */
#undef _FORTIFY_SOURCE
#include <setjmp.h>
#include <ucontext.h>
#define KEEP __attribute__((noipa))

static ucontext_t contexts[3], home;
static jmp_buf saved[3];
static char stacks[3][1 << 16];
static int current, started = 1, by_longjmp;
volatile int sink;

KEEP void mark(void) { sink++; }

KEEP void pass_on(void)
{
	int me = current;

	current = (me + 1) % 3;
	if (!by_longjmp)
		swapcontext(&contexts[me], &contexts[current]);
	else if (_setjmp(saved[me]))
		sink++;
	else if (started++ < 3)
		setcontext(&contexts[current]);
	else
		_longjmp(saved[current], 1);
	sink++;
}

KEEP void fetch(int marks) { pass_on(); while (marks--) mark(); sink++; }
KEEP void nest(int depth) { if (depth) nest(depth - 1); else fetch(1); sink++; }
KEEP void few(void) { for (int i = 0; i < 4; i++) fetch(2); sink++; }
KEEP void many(void) { for (int i = 0; i < 5; i++) fetch(10); sink++; }
KEEP void deep(void) { for (int i = 0; i < 5; i++) nest(i % 2); sink++; }

int main(int argc, char **argv)
{
	void (*entries[])(void) = { few, many, deep };

	by_longjmp = argc > 1 && *argv[1] == 'l';
	for (int i = 0; i < 3; i++) {
		getcontext(&contexts[i]);
		contexts[i].uc_stack = (stack_t){ .ss_sp = stacks[i], .ss_size = sizeof(stacks[i]) };
		contexts[i].uc_link = &home;
		makecontext(&contexts[i], entries[i], 0);
	}
	swapcontext(&home, &contexts[0]);
	mark();
	return 0;
}
