project: cocotb-example
variants:
  masked-and:
    sources: [masked_and.sv]
    top: masked_and
    values:
      a: {bits: 8, shares: 2}
      b: {bits: 8, shares: 2}
      q: {bits: 8, shares: 2}
    drive:
      clock: clk_i
      reset: {rst_ni: 0}
      random: [fresh_i]
      cocotb: bench.py:multiply
    vectors:
      - {a: 0xcc, b: 0xaa, q: 0x88}
    leakage:
      first-order: {fixed: {a: 0, b: 0}, traces: 2000}
      no-randomness: {fixed: {a: 0, b: 0}, traces: 1000, randomness: off, expect: leak}
