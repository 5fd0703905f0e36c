# Everything that builds Wavegate on Linux, from conda-forge. See docs/install.md.
# htslib and the CSV parser are not there, and are installed by hand.
name: wavegate
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - binutils
  - cmake >=3.25
  - ninja
  # The tool and the runtime must be a matching pair.
  - antlr =4.13.1
  - antlr-cpp-runtime =4.13.1
  - llvmdev =19.1
  - cli11
  - fmt
  - gmp
  - isl
  - libiconv
  - libsodium
  - nlohmann_json
  - openssl >=3
  - xxhash
  - zlib
  # The Python module. pip fetches nanobind, since conda-forge's is too old.
  - python >=3.11
  - pip
  # Clusters
  - openmpi
  - mpi4py
