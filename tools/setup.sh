# shellcheck shell=bash
# What the scripts beside it share. Source it from the root of the project.

build=build

# Enough to build the command. llvm-19-dev brings the rest of what LLVM links with.
# shellcheck disable=SC2034 # The scripts that source this one use it.
build_packages=(
  g++ cmake ninja-build python3 llvm-19-dev antlr4 libantlr4-runtime-dev uuid-dev libisl-dev
  libgmp-dev libsodium-dev libfmt-dev nlohmann-json3-dev libcli11-dev libssl-dev zlib1g-dev
  libzstd-dev libxxhash-dev libhts-dev libhtscodecs-dev libbz2-dev libfccp-dev
)

# shellcheck disable=SC2034
test_packages=(
  llvm-19-tools libgtest-dev libgmock-dev clang-19 libclang-rt-19-dev valgrind iproute2 vim
  zsh fish dpkg-dev file
)

# install_packages PACKAGE... installs those that are missing.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so install the likes of these yourself: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    dpkg-query --show --showformat '${db:Status-Status}\n' "$package" 2>/dev/null |
      grep -x installed >/dev/null || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Ask an administrator to run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --yes --no-install-recommends "${missing[@]}"
}

# configure [CMAKE OPTION...]
configure() {
  # NVIDIA's packages leave nvcc off the PATH.
  PATH=$PATH:/usr/local/cuda/bin cmake -S . -B "$build" -G Ninja "$@"
}

# configure_sanitized SANITIZERS [CMAKE OPTION...]
configure_sanitized() {
  configure -DCMAKE_C_COMPILER=clang-19 -DCMAKE_CXX_COMPILER=clang++-19 -DWAVEGATE_CUDA=OFF \
    -DWAVEGATE_SANITIZE="$1" "${@:2}"
}

# compile TARGET
compile() {
  ninja -C "$build" -j "$(nproc)" "$@"
}
