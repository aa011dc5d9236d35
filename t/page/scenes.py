"""usage: scenes.py SCENE

Uses the reports in the current folder's parent as a reader would, and checks what the page shows.
"""
import csv
import io
import re
import subprocess
import sys

from browser import DOWN, ENTER, ESCAPE, RIGHT, TAB, Browser

ETM, SPE, FIRMWARE, HOSTILE, LONG = (f"../{name}.html" for name in ("etm", "spe", "firmware", "hostile", "long"))
RULER, TITLE, ROW = 24, 22, 18  # heights in a timeline


def output_of(command):
    return subprocess.run(command, shell=True, check=True, text=True, capture_output=True).stdout


def tables_agree(b):
    """Each row on the screen has the numbers of some row of the command under it. Returns how many tables."""
    panels = b.run("""return [...document.querySelectorAll('section')].map((panel) => [
        panel.querySelector('.command code'), panel.querySelectorAll('tbody tr')]).filter(([c, r]) => c && r.length)
        .map(([code, rows]) => [code.textContent, [...rows].map((row) => [...row.querySelectorAll('.number, a.name')]
        .map((cell) => cell.textContent))])""")
    panels = [(command, rows) for command, rows in panels if command.split()[1] not in ("info", "console", "slowest")]
    for command, rows in panels:
        wanted = [{f"{float(cell):.2f}" if re.fullmatch(r"\d+\.\d+", cell) else cell for cell in row}
                  for row in csv.reader(io.StringIO(output_of(command + " -f csv")))]
        for row in rows:
            cells = {re.sub(r"(?<=\d),|%$", "", cell) for cell in row} - {"–"}
            # The page works out a function's own share, and gives offsets in decimal.
            if "--children" in command or "--line" in command:
                cells.discard(row[2].rstrip("%") if "--children" in command else row[0])
                cells |= {row[0]} if "--children" in command else set()
            assert any(cells <= each for each in wanted), (command, row)
    return len(panels)


def span(b):
    b.wait_until(lambda: "from=" in b.fragment())
    return [int(re.search(rf"\b{key}=(\d+)", b.fragment())[1]) for key in ("from", "to")]


def span_after(b, action):
    before = b.fragment()
    action()
    b.wait_until(lambda: b.fragment() != before)
    return span(b)


def every_view(b):
    tabs = {
        ETM: ["Overview", "Flame graph", "Timeline", "Functions"],
        SPE: ["Overview", "Samples", "Memory", "Branches", "Sharing"],
        FIRMWARE: ["Overview", "PC samples", "Interrupts", "Console"],
    }
    compared = 0
    for page, names in tabs.items():
        b.open(page)
        assert b.texts("#views a") == names and b.texts("[aria-current=page]") == ["Overview"]
        for name in names:
            b.click("#views a", name)
            assert b.texts("[aria-current=page]") == [name] and b.texts(".command code")
            assert b.run("""return [...document.querySelectorAll('html, .scrolls')].every(
                (e) => e.scrollWidth <= e.clientWidth)"""), name
            compared += tables_agree(b)
        assert b.run("return performance.getEntriesByType('resource').length") == 0
    assert compared == 15, compared


def flame(b):
    def width(name):
        return b.run("return arguments[0].offsetWidth / arguments[0].parentNode.offsetWidth", b.find(".frame", name))

    stacks = [line.rsplit(" ", 1) for line in output_of("cat ../etm.folded").splitlines()]
    share = sum(int(n) for stack, n in stacks if ";quicksort" in stack) / sum(int(n) for _, n in stacks)
    b.open(ETM, "#flame")
    b.press("/QUICKs")
    assert b.text("#matched") == f"{100 * share:.2f}% matches"
    assert {label[:3] for label in b.texts(".frame:not(.unmatched)")} - {""} == {"all", "qui"}
    assert width("quicksort") < 0.5
    b.click(".frame", "quicksort")
    assert width("quicksort") > 0.99 and "quicksort" in b.text(".selection .title")
    place = b.fragment()
    b.back()
    assert width("quicksort") < 0.5 and b.text("#matched")
    b.open(ETM, place)
    assert width("quicksort") > 0.99
    b.click(".selection a.primary")
    assert b.text("h1") == "quicksort"

    b.open(ETM, "#flame")
    b.click("#from-leaves")
    hottest = output_of("cat ../etm.top").splitlines()[1].split(",")
    assert abs(width(hottest[0]) - float(hottest[3]) / 100) < 0.01
    b.hover(".frame", hottest[0])
    assert f"{int(hottest[2]):,} instructions" in b.text("#tooltip")


def keyboard(b):
    b.open(ETM, "#flame")
    b.press(TAB * 4)
    assert b.run("return document.activeElement.id") == "frames"
    b.press(DOWN * 3)
    name = b.text(".frame.current")
    b.press(ENTER)
    assert "zoom=" in b.fragment() and len(b.texts(".frame.above")) == 3
    b.press(ESCAPE)
    assert not b.texts(".frame.above")
    b.back()
    b.press(ENTER)
    assert b.text("h1") == name

    b.open(SPE, "#memory")
    b.press(TAB * 3 + RIGHT)
    assert "loads" in b.text("#tooltip")


def timeline(b):
    b.open(ETM, "#timeline")
    first, last = span_after(b, lambda: b.click("#zoom-in"))
    moved = span_after(b, lambda: b.drag("#bars", 400, 300, -100))
    assert moved[0] > first and abs((moved[1] - moved[0]) - (last - first)) <= 1
    closer = span_after(b, lambda: b.wheel("#bars", 400, 300, -120))
    assert moved[0] < closer[0] < closer[1] < moved[1]
    assert span_after(b, lambda: b.press("s"))[0] < closer[0]

    b.press("/quicksort")
    b.click("#slow-list a")
    slowest = next(csv.DictReader(io.StringIO(output_of("cat ../etm.slowest"))))
    assert slowest["begin"].replace(".", "") in b.text(".selection").replace(".", "")
    assert b.text(".selection .title") == "quicksort"
    first, last = span(b)
    assert 1 < (last - first) / int(slowest["duration"]) < 1.5
    b.back()
    assert not b.text(".selection")

    b.open(ETM, "#timeline")
    b.click("#bars", x=400, y=RULER + TITLE + ROW // 2)
    outermost = b.text(".selection .title")
    b.press(DOWN)
    assert b.text(".selection .title") != outermost and outermost in b.text(".selection")
    name = b.text(".selection .title")
    b.press(ENTER)
    assert b.text("h1") == name


def function(b):
    def column(number):
        return b.texts(f"tbody td:nth-child({number})")

    b.open(ETM, "#functions")
    b.click("th button", "Calls")
    calls = [int(text.replace(",", "")) for text in column(7)]
    assert calls == sorted(calls, reverse=True) and calls[0] > calls[-1]
    b.click("th button", "Function")
    assert column(1) == sorted(column(1))
    b.press("/gcd")
    assert column(1) == ["gcd"]
    b.click("a.name", "gcd")
    assert b.texts("h2") == ["Callers", "Callees", "Code", "Slowest calls"] and tables_agree(b) == 2
    wanted = list(csv.DictReader(io.StringIO(output_of(b.texts(".command code")[2] + " -f csv"))))
    assert b.texts("#disassembly [data-row] > :nth-child(4)") == [row["text"] for row in wanted]
    assert b.texts("#disassembly [data-row] > :nth-child(2)") == [
        f"{int(row['count']):,}" if int(row["count"]) else "" for row in wanted]
    b.click("#source .place", wanted[0]["line"].split(":")[1])
    assert b.texts("#disassembly .current .place") == [
        row["address"][2:] for row in wanted if row["line"] == wanted[0]["line"]]
    b.click("td a", "Show in the timeline →")
    assert b.text(".selection .title") == "gcd"
    b.back()
    b.back()
    assert column(1) == ["gcd"]


def samples(b):
    b.open(SPE, "#memory")
    b.click("a.name", "chase_list")
    assert "p = p->next;" in b.text("#source .current") and "ldr" in b.text("#disassembly .current")
    b.back()
    b.click("#measure-loads")
    loads = 0
    for number in range(len(b.texts("#histogram-chart .column"))):
        b.hover(f"#histogram-chart .column:nth-last-child({number + 1})")
        loads += sum(int(text.split()[0]) for text in b.texts("#tooltip dd"))
    assert loads == 964

    b.click("#views a", "Sharing")
    lefts = b.run("return [...document.querySelectorAll('.access')].map((e) => [e.offsetLeft, e.offsetTop])")
    words = b.run("return [...document.querySelectorAll('.offset')].map((e) => e.offsetLeft)")
    assert sorted(left for left, _ in lefts) == words[:4] and len({top for _, top in lefts}) == 4
    assert b.texts(".member") == [f"hits[{n}]" for n in range(4)] and b.text(".badge") == "False sharing"


def firmware(b):
    b.open(FIRMWARE, "#console")
    assert b.texts("td.line") == ["boot", "done"] and "0.000001000" in b.text("tbody tr")
    b.click("#views a", "Interrupts")
    b.hover("#bars", x=b.run("return document.getElementById('bars').offsetWidth") * 0.25,
            y=RULER + 2 * TITLE + ROW + 6 + ROW // 2)
    assert b.text("#tooltip strong") == "SysTick" and "3.00 µs" in b.text("#tooltip")
    b.click("#views a", "PC samples")
    b.click("a.name", "filter")
    assert b.texts("#disassembly [data-row] > :nth-child(2)") == ["1", "2", "", ""]


def abridged(b):
    b.open(LONG)
    b.click("a.name", "main")
    assert b.texts("#disassembly .part .place, #disassembly .break") == ["400000", "400004", "⋯", "586a08", "586a0c"]
    assert "left out" in b.text(".left-out") and "no source text and no disassembly" in b.text("footer")


def themes(b):
    def brightness():
        return sum(map(int, re.findall(r"\d+", b.run("return getComputedStyle(document.body).backgroundColor"))))

    b.open(ETM, "#timeline")
    assert brightness() < 150
    b.click("#theme")
    assert brightness() > 600 and "source text and disassembly" in b.text("footer")


def hostile(b):
    b.open(HOSTILE)
    for view in ("Flame graph", "Timeline", "Functions"):
        b.click("#views a", view)
    names = b.texts("a.name")
    assert len(names) == 3 and all("<img src=x onerror=alert(1)></script><!--" in name for name in names)
    for name in names:
        b.click("a.name", name)
        assert b.text("h1") == name and not re.search("[\0-\37\u202e]", b.text("main"))
        assert not b.texts("img") and len(b.texts("script")) == 2
        for command in b.texts(".command code"):
            words = output_of("printf '%s\\n' " + command).splitlines()
            assert words[2] == ("FUNC" if name.startswith("-") else name), words
        b.back()


scene = globals()[sys.argv[1]]
with Browser(width=1024, height=768, dark=scene is themes) as browser:
    scene(browser)
