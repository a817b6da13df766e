project: picorv32

libraries:
  picorv32:
    pypi: pythondata-cpu-picorv32
    version: 1.0.post218
    sha256: c6d3e405a50c54f86a436a49cc24ea2f0c00d9cc07c96e7ee12e65736d75eabd
    path: pythondata_cpu_picorv32/verilog

variants:
  cpu:
    sources: picorv32:picorv32.v
    top: picorv32
    drive:
      clock: clk
      reset: {resetn: 0}
      buses: [{protocol: valid-ready, prefix: mem_}]
      trap: {trap: 1}
      limit: 20000
    firmware: {sources: main.c, march: rv32i}
