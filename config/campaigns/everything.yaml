# Every instruction that the core has, against a contract that allows each known misprediction.
# The programs have calls, indirect branches and loops. A finding has a cause that assay cannot name.
contract_observation_clause: ct
contract_execution_clause: [cond, bpas, sls, btb, rsb]
executor_mode: F+R
max_bb_per_function: 3
program_loop_probability: 0.15
instruction_categories:
  - general-arithmetic
  - general-atomic
  - general-barrier
  - general-bitwise
  - general-call
  - general-comparison
  - general-cond_branch
  - general-condsel
  - general-dataxfer
  - general-indirect_branch
  - general-misc
  - general-uncond_branch
  - simd-crypto
  - simd-dataxfer
  - simd-float
  - simd-integer
