packages:
  - packages/native
  - bench
  - examples
  - test
