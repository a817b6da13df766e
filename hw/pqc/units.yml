# The hardware behind the instructions. Neither unit is masked, so both must leak.
project: pqc

variants:
  keccak-unit:
    core: leakline:hw:pqc
    top: pqc_keccak
    values:  # Seven vector registers. The first holds a seed, as when noise is sampled
      seed: {bytes: 32, endian: little}
      rest: {bytes: 192, endian: little}
      after: {bytes: 224, endian: little}
    drive:
      clock: clk_i
      reset: {rst_ni: 0}
      tie: {rounds_i: 24}
      steps:
        - send: {in_lanes_i: [seed, rest], valid: in_valid_i, ready: in_ready_o}
        - receive: {out_lanes_o: after, valid: out_valid_o, ready: out_ready_i}
    reference: unit_reference.py:keccak_unit
    leakage:
      seed:
        fixed: {seed: 7c9935a0b07694aa0c6d10e4db6b1add2fd81a25ccb148032dcd739936737f2d}
        traces: 10000
        expect: leak

  mulq-unit:
    core: leakline:hw:pqc
    top: pqc_mulq
    values:
      sew32: {bits: 1}
      a: {bits: 32}
      b: {bits: 32}
      product: {bits: 32}
    drive:
      clock: clk_i
      steps:
        - set: {sew32_i: sew32, a_i: a, b_i: b}
        - cycles: 3
        - read: {result_o: product}
    reference: unit_reference.py:mulq
    check_runs: 10000
    leakage:  # A secret coefficient times a root of unity, as in the first layer of a transform
      mlkem: &product
        fixed: {a: 0x0001ffff}
        constant: {sew32: 0, b: 0x06c106c1}
        scope: "*.u_narrow"  # As the ports would leak first
        traces: 10000
        expect: leak
      mldsa: {<<: *product, fixed: {a: 1}, constant: {sew32: 1, b: 4808194}, scope: u_wide}
