# The steps from Yosys's word-level cells to those that operators.py knows.

# `read_slang` gives each assignment to a memory a port of a whole word, with an enable for each bit.
# A cache that is written by the byte would become dozens of gates for each bit that it holds. So
# equal enables become one, and so do the ports that have one address.
# `writes` selects the write ports, and `args` their memories unless that is all.
proc merge_write_ports {scratch writes args} {
    yosys opt_reduce $writes {%ci2:+$memwr_v2[EN]:+$mux[Y]}
    # Short of `opt_clean`, only this shows the ports which of their enables are equal or constant.
    yosys write_json $scratch
    yosys design -reset
    yosys read_json $scratch
    yosys memory_share -nosat -nowiden {*}$args
}

proc lower_memories_and_arithmetic {} {
    yosys memory_map
    yosys demuxmap
    yosys techmap {*}[lmap type {
        add sub neg mul div mod divfloor modfloor pow lt le gt ge shl shr sshl sshr shift shiftx
    } {string cat {t:$} $type}]
    # What it makes of a multiplier is outside the selection.
    yosys techmap {t:$fa} {t:$alu} {t:$lcu}
}
