project: masked_alu

libraries:
  cv32e40p:
    pypi: pythondata-cpu-cv32e40p
    version: 1.0.1.post1909
    sha256: 424a04b65d854903ada62feb94a78346e60dc84c5487ed1f32405666eee6f8c3
    path: pythondata_cpu_cv32e40p/system_verilog
    cores: [vendor/cv32e40p.core]
    rename:  # The wrappers in rtl/ take these names
      rtl/cv32e40p_alu.sv: {cv32e40p_alu: cv32e40p_host_alu}
      rtl/cv32e40p_decoder.sv: {cv32e40p_decoder: cv32e40p_host_decoder}
      rtl/cv32e40p_register_file_ff.sv: {cv32e40p_register_file: cv32e40p_host_register_file}

variants:
  .cpu:
    core: leakline:hw:masked_alu
    top: masked_alu_core
    parameters: {Order: 0}
    firmware:
      core: leakline:sw:sliced
      march: rv32imc_zicsr
      mnemonics:
        m.not: {match: 0x100b, mask: 0xfff0707f}
        m.rand: {match: 0x200b, mask: 0xfffff07f}
        m.seed: {match: 0x300b, mask: 0xfff07fff}
        m.xor: {match: 0x400b, mask: 0xfe00707f}
        m.or: {match: 0x600b, mask: 0xfe00707f}
        m.and: {match: 0x700b, mask: 0xfe00707f}
    drive:
      clock: clk_i
      reset: {rst_ni: 0}
      buses:
        - {protocol: obi, prefix: instr_}
        - {protocol: obi, prefix: data_}
      pc:  # Each stage's own. The first match wins
        u_cpu.id_stage_i.register_file_i.u_host.mem*: $past(unused_pc_ex)
        u_cpu.id_stage_i.*_ex_o: unused_pc_ex
        u_cpu.id_stage_i: u_cpu.pc_id
        data_rdata_i: $past(unused_pc_ex)
        u_cpu.load_store_unit_i.*rdata*: $past(unused_pc_ex)
        "*": unused_pc_ex
      retire: {valid: u_cpu.id_stage_i.minstret, pc: u_cpu.pc_id}
    ppa: {skip_power: true}

  # AES-128 on as many blocks as a word has lanes.
  plain:
    extends: .cpu
    operations: 32
    values:
      key: {bytes: 16, output: false}
      plaintext: {bytes: 512, output: false}
      ciphertext: {bytes: 512, output: true}
    reference: aes128
  sw${d}:
    for_each:
      d: &orders  # Each run checks 32 blocks in software
        1: {shares: 2, runs: 20}
        2: {shares: 3, runs: 20}
        3: {shares: 4, runs: 10}
        5: {shares: 6, runs: 10}
        7: {shares: 8, runs: 10}
        15: {shares: 16, runs: 4}
        23: {shares: 24, runs: 3}
        31: {shares: 32, runs: 3}
    extends: plain
    baseline: plain
    firmware: {defines: {PARTS: "${d.shares}"}, memory: {size: 0x80000}}
    drive: {limit: 100000000, retire: null}  # Counting instructions would take too long
    values: {key: {shares: "${d.shares}"}}
    check_runs: ${d.runs}
  dh:  # For the sweep: -p Order+firmware.defines.ORDER=1..31
    extends: plain
    baseline: plain
    parameters: {Order: 1}
    firmware: {defines: {ORDER: 1}}
    operations: 32 / (Order + 1)
    values:
      key: {shares: Order + 1}
      plaintext: {bytes: 16 * (32 / (Order + 1))}
      ciphertext: {bytes: 16 * (32 / (Order + 1))}
    check_runs: 20
  dh${d}:
    for_each: {d: *orders}
    extends: dh
    baseline: sw${d}
    parameters: {Order: "${d}"}
    firmware: {defines: {ORDER: "${d}"}}
  ${composed}:
    for_each:
      composed:
        dh1-s2: {unit: dh1, parts: 2, twin: sw3}
        dh1-s3: {unit: dh1, parts: 3, twin: sw5}
        dh1-s4: {unit: dh1, parts: 4, twin: sw7}
        dh2-s2: {unit: dh2, parts: 2, twin: sw5}
        dh3-s2: {unit: dh3, parts: 2, twin: sw7}
        dh7-s2: {unit: dh7, parts: 2, twin: sw15}
        dh7-s4: {unit: dh7, parts: 4, twin: sw31}
    extends: ${composed.unit}
    baseline: ${composed.twin}
    firmware: {defines: {PARTS: "${composed.parts}"}}
    values: {key: {shares: "${composed.parts} * (Order + 1)"}}
    check_runs: 10

  # The Ascon permutation.
  ascon-${code}:
    for_each:
      code:
        plain: {baseline: null}
        sw1: {baseline: ascon-plain}
        sw3: {baseline: ascon-plain}
        sw7: {baseline: ascon-plain}
        dh1: {baseline: ascon-sw1}
        dh3: {baseline: ascon-sw3}
        dh7: {baseline: ascon-sw7}
        dh1-s2: {baseline: ascon-sw3}
    extends: ${code}
    baseline: ${code.baseline}
    firmware: {target: ascon}
    values:
      key: null
      plaintext: null
      ciphertext: null
      states: {bytes: 40 * (32 / (Order + 1)), output: false}
      permuted: {bytes: 40 * (32 / (Order + 1)), output: true}
    reference: reference.py:ascon
    check_runs: 10

  # Leakage of the whole processor, mostly on one S-box layer.
  dh1-sbox:
    extends: .cpu
    parameters: {Order: 1}
    firmware: {target: sbox, defines: {ORDER: 1}}
    values:
      x: {bytes: 16, shares: 2, output: false}
      y: {bytes: 16, output: true}
    reference: ../gf256/reference.py:sbox
    leakage:
      first-order: &layer
        fixed: {x: [00000000000000000000000000000000, da39a3ee5e6b4b0d3255bfef95601890]}
        engine: netlist
        traces: 100000
      no-randomness: {<<: *layer, traces: 5000, randomness: off, expect: leak}
  dh1-sbox-unisolated:
    extends: dh1-sbox
    parameters: {Isolation: 0}
    leakage: {first-order: {expect: leak}, no-randomness: null}
  dh1-sbox-glitches:
    extends: dh1-sbox
    leakage: {first-order: {model: glitches, expect: leak}, no-randomness: null}
  sw1-sbox:
    extends: dh1-sbox-unisolated
    parameters: {Order: 0, Isolation: null}
    firmware: {defines: {ORDER: null, PARTS: 2}}
  dh1-s2-sbox:  # Order 3 in values. Two parts that follow each other in a register give less
    extends: dh1-sbox
    firmware: {defines: {PARTS: 2}}
    values: {x: {shares: 4}}
    leakage:
      first-order: null
      no-randomness: null
      second-order: {<<: *layer, order: 2, traces: 20000, expect: leak}
  dh1-encryption:
    extends: dh1
    baseline: null
    leakage:
      first-order:
        fixed: {key: 0123456789abcdef123456789abcdef0}
        constant:
          plaintext:
            0000000000000000000000000000000000000000000000000000000000000000
            0000000000000000000000000000000000000000000000000000000000000000
            0000000000000000000000000000000000000000000000000000000000000000
            0000000000000000000000000000000000000000000000000000000000000000
            0000000000000000000000000000000000000000000000000000000000000000
            0000000000000000000000000000000000000000000000000000000000000000
            0000000000000000000000000000000000000000000000000000000000000000
            0000000000000000000000000000000000000000000000000000000000000000
        engine: netlist
        traces: 10000

  # The unit alone, with its generator: each gate in turn, and then a random word.
  unit-${d}:
    for_each:
      d:
        1: {top: 31, above: 2}
        2: {top: 29, above: 3}
        3: {top: 31, above: 4}
    core: leakline:hw:masked_alu
    target: unit
    parameters: {Order: "${d}"}
    values:
      seed: {bits: 128, random: true}
      a: &word {bits: 32 / (Order + 1), shares: Order + 1, layout: interleaved}
      b: *word
      conjunction: *word
      disjunction: *word
      difference: *word
    drive:
      clock: clk_i
      reset: {rst_ni: 0}
      steps:
        - repeat: 4
          steps: [set: {advance_i: 1, issue_i: 1, op_i: 3, a_i: "seed[32*i+31:32*i]"}]
        - set: {op_i: 7, "a_i[${d.top}:0]": a.shares, "b_i[${d.top}:0]": b.shares}
        - set: {advance_i: 0}
        - set: {advance_i: 1, op_i: 6, "a_i[${d.top}:0]": b.shares, "b_i[${d.top}:0]": a.shares}
        - read: {"result_o[${d.top}:0]": conjunction.shares}
        - set: {advance_i: 0}
        - set: {advance_i: 1, op_i: 4, "a_i[${d.top}:0]": a.shares, "b_i[${d.top}:0]": b.shares}
        - read: {"result_o[${d.top}:0]": disjunction.shares}
        - set: {op_i: 1}
        - read: {"result_o[${d.top}:0]": difference.shares}
        - set: {op_i: 2}
        - set: {issue_i: 0}
        - cycles: 1
    reference: reference.py:gates
    leakage:
      masked: &unit
        fixed: {a: [0x00, 0xff, 0xa5], b: [0x00, 0xff, 0x3c]}
        order: ${d}
        granularity: signal
        engine: netlist
        traces: 1000000
      glitches: {<<: *unit, model: glitches}
      one-order-more: {<<: *unit, fixed: {a: 0, b: 0}, order: "${d.above}", expect: leak}
      no-randomness: {<<: *unit, traces: 10000, randomness: off, expect: leak}
      unseeded: {<<: *unit, constant: {seed: 0}, expect: leak}

  # One slice, with its masks as a port. Both groups draw the instruction at random.
  slice-${d}:
    for_each: {d: [1, 2]}
    core: leakline:hw:masked_alu
    target: unit
    top: masked_alu_slices
    parameters: {Order: "${d}"}
    values:
      op: {bits: 3}
      a: &bit {bits: 1, shares: Order + 1}
      b: *bit
      z: *bit
    drive:
      clock: clk_i
      random: [random_i]
      steps:
        - set: {op_i: op, a_i: a.shares, b_i: b.shares}
        - cycles: 1
        - read: {z_o: z.shares}
        - set: {op_i: 4, a_i: 0, b_i: 0}
        - cycles: 1
    reference: reference.py:one_slice
    leakage:
      probing: &slice
        fixed: {a: [0, 0, 1, 1], b: [0, 1, 0, 1]}
        model: probing
        order: ${d}
        traces: 1000000
      no-fresh-bits: {<<: *slice, hold: {random_i: 0}, expect: leak}
