# Instructions whose time depends on their data, such as a divide that ends early.
# The programs make no access and have no branch, so all inputs should take the same time.
# With `--set executor_dit=true` it tests the same under PSTATE.DIT.
contract_observation_clause: ct
contract_execution_clause: [seq]
executor_mode: TSC
max_bb_per_function: 1
program_size: 16
avg_mem_accesses: 0
instruction_categories:
  - general-arithmetic
  - general-bitwise
  - general-comparison
  - general-condsel
