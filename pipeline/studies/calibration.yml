project: calibration

imports:
  - manifest: ../../hw/prim
    variants:
      dom-and:
        leakage:
          first-order: {fixed: {a: 0, b: 0}, traces: 20000, granularity: signal}
          second-order: null
          no-randomness: null

variants:
  # Five shares of one bit, which no moment up to the fourth reveals.
  five-shares:
    core: leakline:hw:prim
    top: prim_dom_and
    values: {x: {bits: 1, shares: 5}}
    drive:
      clock: clk_i
      reset: {rst_ni: 0}
      random: [z_i]
      steps:
        - set: {"a0_i[4:0]": x.shares}
        - cycles: 7
    parameters: {Width: 8}
    leakage:
      fourth-order: {fixed: {x: 0}, traces: 5000, order: 4, points: 2, granularity: signal}

  # One port takes a byte in the first of 50 cycles. The study sets the noise.
  known-leak:
    extends: five-shares
    values: {x: {bits: 8, shares: 1}}
    drive:
      steps:
        - set: {a0_i: x}
        - cycles: 49
    leakage:
      fourth-order: null
      first-order: {fixed: {x: 0}, traces: 10000, scope: a0_i, noise: 1}
