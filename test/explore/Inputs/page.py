"""Uses the page as a person would. It runs in an empty folder."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from browser import Browser

INPUTS = Path(__file__).parent
HOSTILE = "</script><img src=x onerror=hacked=1>&amp;"


def explore(name, *args, status=0, **env):
    command = ["ox-explore", *args, "-o", name]
    assert subprocess.run(command, env=os.environ | env, check=False).returncode == status
    browser.open(Path(name))


def shown(pane, selector=".row"):
    """The text of the matching elements that are in sight."""
    return browser.run(f"""[...panes[{pane}].view.querySelectorAll("{selector}")].filter((e) => {{
        const box = e.getBoundingClientRect(), view = panes[{pane}].view.getBoundingClientRect();
        return box.bottom > view.top && box.top < view.bottom; }}).map((e) => e.textContent)""")


def has(texts, part):
    return any(part in text for text in texts)


def click_row(pane, part):
    rows = f"[...panes[{pane}].view.querySelectorAll('.row')]"
    browser.click(f"{rows}.find((row) => row.textContent.includes({json.dumps(part)}))")


def show(pane, stage):
    browser.choose(f"panes[{pane}].stages", stage)


def drawer():
    cells = "[...row.cells].map((cell) => cell.textContent)"
    return browser.run(f"[...document.querySelectorAll('#drawer tr')].map((row) => {cells})")[1:]


def test_linked_selection():
    explore("tally.html", "tally.oxir", "--arch=sm_90")
    click_row(0, "table[i] = pick")
    assert has(shown(1, ".linked"), "st.local") and not has(shown(1, ".linked"), "ld.local")
    assert has(shown(2, ".linked"), "STL")
    for stage, part in [
        ("input", "llvm.store %pick"),
        ("mem2reg", "llvm.store"),
        ("LLVM IR", "store i32"),
        ("LLVM IR, optimised", "store i32"),
    ]:
        show(1, stage)
        assert len(shown(1, ".linked")) <= 3 and has(shown(1, ".linked"), part), stage
    click_row(1, "= mul")
    assert shown(0, ".linked") == ["fn twice(x: u32) -> u32 { x * x }"]
    click_row(0, "data[i] = twice")
    assert has(shown(1, ".linked"), "= mul"), "a call selects what was inlined there"
    assert has(shown(2, ".linked"), "IMAD")


def test_kernel_table():
    odd, tally = drawer()
    log = subprocess.run(
        "ox-translate --to-ptx --arch=sm_90 tally.oxir | ptxas -arch=sm_90 -v -e tally -o x -",
        shell=True,
        check=True,
        capture_output=True,
        text=True,
    ).stderr
    assert f"Used {tally[2]} registers" in log and tally[4] == "256 B", tally
    assert "100%" in tally[8] and "1 local at tally.src:4" in tally[9], tally
    assert odd[0] == HOSTILE and odd[9] == "1 generic at tally.oxir:26", odd
    browser.click("document.querySelector('#drawer tr:last-child input')")
    browser.run("document.activeElement.select()")
    browser.press("3", "2")
    assert "50% 32 blocks, limited by blocks" in drawer()[1][8]
    browser.press("Escape")


def test_occupancy_is_nvidias():
    subprocess.run(["nvcc", "-std=c++17", INPUTS / "occupancy.cpp", "-o", "oracle"], check=True)
    rows = subprocess.check_output(["./oracle"], text=True)
    differs = "([a, r, s, t, blocks]) => occupancy('sm_' + a, r, s, t).blocks != blocks"
    assert len(json.loads(rows)) == 360 and browser.run(f"{rows}.filter({differs})") == []


def test_panes_and_keys():
    for count in (1, 3, 2):
        browser.press(str(count))
        assert browser.run("document.querySelectorAll('.pane').length") == count
    show(1, "PTX")
    click_row(0, "let i =")
    browser.press("ArrowDown")
    assert has(shown(1, ".linked"), "st.local")
    browser.press("ArrowRight", "]")
    assert has(shown(1, ".linked"), "STL")
    browser.press("/", "s", "t", "g")
    assert set(shown(1, "mark")) == {"STG"} and browser.run("byId('hits').value") == "1/1"
    browser.press("Escape")
    background = "getComputedStyle(document.body).backgroundColor"
    before = browser.run(background)
    browser.press("t")
    assert browser.run(background) != before
    assert has(shown(1, ".t-op"), "EXIT") and has(shown(0, ".t-type"), "u32")


def test_diff_and_graph():
    browser.click("byId('tab-Passes')")
    row = next(row for row in drawer() if row[0] == "mem2reg")
    assert int(row[2]) - int(row[3]) == 3 and "1 mir.alloca" in row[4], row
    browser.click(
        "[...document.querySelectorAll('#drawer .link')].find((e) => e.title == 'mem2reg')"
    )
    assert len(shown(1, ".removed")) == 3 and has(shown(1, ".removed"), "mir.alloca")
    assert not shown(1, ".added")
    show(0, "input")
    show(1, "graph 0")
    browser.choose("byId('kernel')", HOSTILE)
    assert len(shown(1, ".node")) == 2
    browser.click("panes[1].view.querySelectorAll('.node text')[6]")
    assert has(shown(0, ".linked"), "%anywhere = mir.load")


def test_markup_stays_text():
    for stage in browser.run("[...panes[0].stages.options].map((option) => option.value)"):
        show(0, stage)
        assert browser.run("[window.hacked, document.images.length]") == [None, 0], stage
    show(0, "input")
    browser.press("ArrowLeft", "Home")
    assert shown(0)[0] == Path("tally.oxir").read_text().splitlines()[0]
    assert browser.run("document.scripts.length") == 2


def test_comparing():
    explore("both.html", "tally.oxir", "--arch=sm_80,sm_90", "--backend=both", OX_NVDISASM="none")
    assert len(drawer()) == 8 and "libNVVM 1" in browser.run("byId('toolkit').textContent")
    assert "1 local at tally.src:4" in drawer()[-1][9]
    browser.choose("panes[2].builds", "3")
    text = "panes[%d].listing.rows.map((row) => row.text).join()"
    assert "sm_80" in browser.run(text % 1) and "LLVM NVPTX" in browser.run(text % 1)
    assert "sm_90" in browser.run(text % 2) and "NVVM Compiler" in browser.run(text % 2)
    show(2, "SASS")
    assert has(shown(2, ".notice"), "install cuda-nvdisasm")


def test_other_inputs():
    source = "__global__ void k(float *p) {\n  float x = p[0];\n  p[1] = __sinf(x);\n}\n"
    Path("k.cu").write_text(source)
    explore("cu.html", "k.cu", "--arch=sm_90")
    assert drawer()[0][0] == "_Z1kPf"
    click_row(0, "__sinf")
    assert has(shown(1, ".linked"), "sin.approx") and has(shown(2, ".linked"), "MUFU.SIN")
    Path("k.cu").write_text(source.replace("(x)", "(y)"))
    explore("bad-cu.html", "k.cu", status=1)
    assert shown(0)[-3:-1] == ["  p[1] = __sinf(y);", '^ error: identifier "y" is undefined']
    Path("k.ll").write_text(
        "define ptx_kernel void @k(ptr %p, float %x) {\n"
        "  %y = fdiv float 3.0, %x\n  store float %y, ptr %p\n  ret void\n}\n"
    )
    explore("ll.html", "k.ll")
    click_row(0, "fdiv")
    assert has(shown(1, ".linked"), "div.rn")


def test_errors():
    lines = Path("tally.oxir").read_text().splitlines()
    lines.insert(20, '  llvm.call_intrinsic "llvm.nvvm.nothing"() : () -> ()')
    Path("bad.oxir").write_bytes(b"\xef\xbb\xbf" + "\r\n".join(lines).encode())
    explore("bad.html", "bad.oxir", status=1)
    rows = shown(0)
    assert "error" in rows[rows.index(lines[20]) + 1]
    assert has(shown(1, ".notice"), "An error stopped")
    show(1, "lower-to-llvm")
    assert has(shown(1, ".linked"), "llvm.nvvm.nothing")


def long_module(count):
    body = "".join(f"  %v{i + 1} = mir.add %v{i}, %v0 : ui32\n" for i in range(count))
    return f"mir.func @f(%v0: ui32) -> ui32 {{\n{body}  mir.return %v{count}\n}}\n"


def test_long_listing():
    Path("long.oxir").write_text(long_module(50000))
    explore("long.html", "long.oxir", OX_PTXAS="none")
    show(1, "lower-to-llvm")
    browser.run("panes[0].view.scrollTop = 18 * 31000")
    browser.wait("panes[0].sheet.textContent.includes('%v31005 =')")
    click_row(0, "%v31005 =")
    assert has(shown(1, ".linked"), "%31004 = llvm.add")
    browser.press("End")
    assert shown(0)[-1] == "}" and browser.run("document.querySelectorAll('.row').length") < 300


def test_watch():
    source, page = Path("live é#.oxir"), Path("live.html")
    source.write_text(long_module(300))
    with subprocess.Popen(
        ["ox-explore", "--watch", source, "-o", page], stderr=subprocess.PIPE
    ) as tool:
        try:
            assert tool.stderr and b"watching" in tool.stderr.readline()
            browser.open(page)
            browser.press("2")
            show(1, "lower-to-llvm")
            browser.run("panes[0].view.scrollTop = 18 * 200")
            browser.wait("panes[0].sheet.textContent.includes('%v205 =')")
            click_row(0, "%v205 =")
            first = shown(0)[0]
            for op, rename in [("mul", True), ("nonsense", True), ("xor", False)]:
                text = long_module(300).replace("%v205 = mir.add", f"%v205 = mir.{op}")
                (Path("saving") if rename else source).write_text(text)
                if rename:
                    Path("saving").replace(source)
                browser.wait(f"panes[0].sheet.textContent.includes('mir.{op}')")
                assert shown(0)[0] == first and browser.run("panes.length") == 2
                if op == "nonsense":
                    assert has(shown(0, ".message"), "nonsense")
                else:
                    assert has(shown(1, ".linked"), f"llvm.{op}")
        finally:
            tool.terminate()
    assert tool.returncode == 0 and not Path("live.html.watch.js").exists()


for file in ("tally.oxir", "tally.src"):
    shutil.copy(INPUTS / file, file)
browser = Browser()
try:
    for title, test in list(globals().items()):
        if title.startswith("test_"):
            print(title, flush=True)
            test()
finally:
    browser.close()
