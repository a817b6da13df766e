# Makes one flat module of a design. The arguments are rtl, mapped or file, then the front end,
# which is slang or verilog, and then read_slang's.
# Reads cells.lib and lowering.tcl in .leakline, and writes .leakline/cells.json.gz.

set work .leakline
set library $work/cells.lib
set arguments [lassign $argv kind front_end]
source $work/lowering.tcl

proc design_lines {} {
    yosys write_rtlil $::work/design.il
    set channel [open $::work/design.il rb]
    set lines [split [read $channel] \n]
    close $channel
    return $lines
}

proc replace_design {lines} {
    set channel [open $::work/design.il wb]
    puts $channel [join $lines \n]
    close $channel
    yosys design -reset
    yosys read_rtlil $::work/design.il
}

# An x that the RTL assigns is 0, as in Verilator. `proc` makes others, for branches that cannot
# matter, and afterwards the two look alike. `setundef` would also change the patterns of casez.
proc zero_assigned_unknowns {} {
    set lines [design_lines]
    set changed false
    foreach number [lsearch -all -glob $lines {* assign *'*x*}] {
        set line [lindex $lines $number]
        # What a closed latch is offered.
        if {[regexp {^    assign (\{ )?\$\d+ } $line]} continue
        lset lines $number [join [lmap word [split $line] {
            expr {[regexp {^\d+'} $word] ? [string map {x 0} $word] : [string cat $word]}
        }]]
        set changed true
    }
    if {$changed} {
        replace_design $lines
    }
}

# The name of the memory whose port starts on that line.
proc memory_of {lines number} {
    set identity [lindex $lines [lsearch -glob -start $number $lines {*MEMID *}]]
    string map {\\\\ \\} [string trim [lindex [split $identity] end] {"}]
}

# `memory_map` drops a memory that has no read port, so each of those gets one.
proc keep_unread_memories {} {
    set lines [design_lines]
    set read {}
    foreach number [lsearch -all -glob $lines {  cell $memrd*}] {
        dict set read [memory_of $lines $number] true
    }
    set changed false
    foreach number [lsearch -all -glob $lines {  memory *}] {
        set line [lindex $lines $number]
        set name [lindex [split $line] end]
        if {[dict exists $read $name]} continue
        if {![regexp { width (\d+) } $line -> width]} {set width 1}
        lset lines $number [subst {$line
            wire width $width \$unread$number
            cell \$memrd \$reader$number
                parameter \\MEMID "[string map {\\ \\\\} $name]"
                parameter \\ABITS 32
                parameter \\WIDTH $width
                parameter \\CLK_ENABLE 0
                parameter \\CLK_POLARITY 0
                parameter \\TRANSPARENT 0
                connect \\CLK 1'0
                connect \\EN 1'1
                connect \\ADDR 0
                connect \\DATA \$unread$number
            end}]
        set changed true
    }
    if {$changed} {
        replace_design $lines
    }
}

proc merge_ports_of_large_memories {} {
    set lines [design_lines]
    set large {}
    foreach number [lsearch -all -glob $lines {  memory *}] {
        set line [lindex $lines $number]
        if {![regexp { width (\d+) } $line -> width]} {set width 1}
        if {[regexp { size (\d+) } $line -> size] && $width * $size > 2048} {
            dict set large [lindex [split $line] end] true
            lset lines $number "attribute \\leakline_large 1\n$line"
        }
    }
    if {![dict size $large]} return
    foreach number [lsearch -all -glob $lines {  cell $memwr*}] {
        if {[dict exists $large [memory_of $lines $number]]} {
            lset lines $number "attribute \\leakline_large 1\n[lindex $lines $number]"
        }
    }
    replace_design $lines
    merge_write_ports $::work/design.json a:leakline_large a:leakline_large
}

# Yosys's older front end knows less SystemVerilog, but it has flip-flops with set and reset.
proc read_with_verilog {arguments} {
    set options {}
    set parameters {}
    set arguments [lrange $arguments [lsearch -exact $arguments --top] end]
    while {[string match -* [lindex $arguments 0]]} {
        set arguments [lassign $arguments option value]
        switch -- $option {
            --top {set top $value}
            -I - -D {lappend options $option$value}
            -G {lappend parameters -set {*}[lrange [regexp -inline {(\w+)=(.*)} $value] 1 2]}
        }
    }
    yosys read_verilog -sv -defer -noassert -noassume -noblackbox {*}$options {*}$arguments
    if {[llength $parameters]} {
        yosys chparam {*}$parameters $top
    }
    yosys hierarchy -check -top $top
    yosys rename -top $top
}

yosys read_liberty -lib -ignore_redef $library
if {$front_end eq "slang"} {
    yosys read_slang --no-proc {*}$arguments
    zero_assigned_unknowns
    yosys proc -noopt
} else {
    read_with_verilog $arguments
    yosys proc -noopt
    yosys setattr -unset keep_hierarchy
    yosys setattr -mod -unset keep_hierarchy
    yosys flatten
}
yosys delete {t:$print} {t:$check} {t:$scopeinfo}

if {$kind eq "mapped"} {
    # Yosys's usual flow, which merges equal cells and restructures logic.
    yosys setundef -zero -init
    yosys synth -flatten -nofsm -noabc -run coarse:check
    yosys dfflibmap -liberty $library
    yosys abc -liberty $library -script +[join [list \
        strash dc2 {&get -n} &dch &nf &put {buffer -p} upsize dnsize \
    ] ";"]
    yosys opt_clean
} else {
    # No `opt_clean`: it would drop unread signals, and forget which name of a net is its first.
    # operators.py lowers the cells that are left, and propagates constants.
    keep_unread_memories
    merge_ports_of_large_memories
    lower_memories_and_arithmetic
}
yosys write_json $work/cells.json.gz
