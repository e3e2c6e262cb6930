"""many.py COUNT: prints a module with that many of each thing that some step looks up or merges."""

import sys

EACH = """!S# = !mir.struct<"S#", (key: ui32, value: f32)>
mir.global @"table<#>" : !mir.array<2 x ui32> = [#, 1]
mir.global mut shared @tile# : ui32
mir.func @outside#(ui32)
mir.func private @helper#(%x: ui32) -> ui32 {
  %table = mir.const !mir.array<9 x ui32> = [#, 1, 2, 3, 4, 5, 6, 7, 8]
  %y = mir.extract_at %table[%x] : ui32
  mir.return %y
}
mir.kernel @k#(%s: !S#, %out: !mir.slice<mut f32> {mir.unique}) {
  %slot = mir.alloca "slot" : !mir.ptr<mut !S#>
  mir.store %s, %slot loc("k#.rs":1:1)
  %i = nvvm.read.ptx.sreg.tid.x : ui32
  %j = mir.call @helper#(%i) : ui32
  %table = mir.addr_of @"table<#>" : !mir.ptr<array<2 x ui32>>
  %tile = mir.addr_of @tile# : !mir.ptr<mut ui32, shared>
  %old = mir.atomic_rmw add acq_rel block %tile, %j : ui32
  %sum = mir.reduce add block %old : ui32
  %small = mir.cmp lt %sum, %i : ui32
  mir.assert %small, "failed in #"
  mir.printf "# %u"(%sum)
  mir.call @outside#(%sum)
  %x = mir.extract %s[1] : f32
  %sine = mir.sin %x : f32
  %at = mir.elem_addr checked %out[%i] : !mir.ptr<mut f32>
  mir.store %sine, %at
  mir.return
}
"""

for n in range(int(sys.argv[1])):
    print(EACH.replace("#", str(n)))
