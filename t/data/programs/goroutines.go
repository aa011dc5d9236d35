// Goroutines that wait in one helper, grow their stacks, and recover from a panic.
// With an argument, the runtime prints the stack of each call of mark.
package main

import (
	"os"
	"runtime"
)

var sink int

//go:noinline
func report() {
	callers, stack := make([]uintptr, 100), ""
	for _, pc := range callers[:runtime.Callers(2, callers)] {
		if name := runtime.FuncForPC(pc - 1).Name(); name[:5] == "main." {
			stack = ";" + name + stack
		}
	}
	os.Stdout.WriteString(stack[1:] + "\n")
}

//go:noinline
//go:nosplit
func mark() {
	if len(os.Args) > 1 {
		report()
	}
}

//go:noinline
func next(in chan int) int {
	n := <-in
	mark()
	return n
}

//go:noinline
func grow(depth int) int {
	var pad [200]int
	pad[depth] = depth
	if depth == 0 {
		runtime.Gosched()
		mark()
		return 0
	}
	return grow(depth-1) + pad[depth/2]
}

//go:noinline
func fail() {
	runtime.Gosched()
	panic(0)
}

//go:noinline
func rescue() {
	recover()
	mark()
}

//go:noinline
func try() {
	defer rescue()
	fail()
}

var first, second, done = make(chan int), make(chan int), make(chan int)

func grower() {
	for i := 0; i < 3; i++ {
		second <- grow(4 * next(first))
	}
}

func risker() {
	for i := 0; i < 3; i++ {
		sink += next(second)
		try()
		mark()
	}
	done <- 0
}

func main() {
	go grower()
	go risker()
	for i := 0; i < 3; i++ {
		first <- i
	}
	next(done)
}
