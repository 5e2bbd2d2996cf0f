# Loads that pass an earlier store whose address is late, and use the old bytes (Spectre v4).
# The programs have no branch, so no other known mechanism can show.
contract_observation_clause: ct
contract_execution_clause: [seq]
executor_mode: F+R
max_bb_per_function: 1
instruction_categories:
  - general-arithmetic
  - general-bitwise
  - general-comparison
  - general-condsel
  - general-dataxfer
