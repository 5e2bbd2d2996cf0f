# Loads that run because they lie right behind a jump (straight-line speculation).
# The programs have no store and no branch but B, so no other known mechanism can show.
contract_observation_clause: ct
contract_execution_clause: [seq]
executor_mode: F+R
min_bb_per_function: 3
max_bb_per_function: 4
instruction_categories:
  - general-arithmetic
  - general-bitwise
  - general-comparison
  - general-condsel
  - general-dataxfer
  - general-uncond_branch
instruction_blocklist: [str, strb, strh, stur, sturb, sturh, stp, stnp]
