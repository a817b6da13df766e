project: opentitan-hmac
libraries:
  opentitan:
    pypi: pythondata-misc-opentitan
    version: 0.0.post5551
    sha256: c8624401c2c1b9541390e6c36dc981014d165d7251e29eb996f26d712babc065
    path: pythondata_misc_opentitan/resources
    ignore: [hw/top_englishbreakfast]
variants:
  hmac:
    core: lowrisc:ip:hmac
    top: hmac
    values: {key: {bytes: 32}, message: {bytes: 8, endian: little}, digest: {bytes: 32}}
    drive:
      clock: clk_i
      reset: {rst_ni: 0}
      registers:
        protocol: tl-ul
        addresses: {INTR_STATE: 0x0, CFG: 0xc, CMD: 0x10, KEY: 0x20, DIGEST: 0x40, MSG_FIFO: 0x800}
      steps:
        - write: {KEY: key, CFG: 0b0111}  # HMAC-SHA256 of little-endian words
        - mark: keyed
        - write: {CMD: 1}
        - {write: {MSG_FIFO: message}, fifo: true}
        - write: {CMD: 2}
        - {poll: {INTR_STATE: 1}, mask: 1}
        - fetch: {DIGEST: digest}
    reference: reference.py:hmac_sha256
    leakage:
      key:
        fixed: {key: 000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f}
        exclude: {to: keyed}  # The key crosses the bus in the clear.
        traces: 1000
        expect: leak
