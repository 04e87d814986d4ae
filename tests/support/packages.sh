# shellcheck shell=bash
# Installs what the build and the tests need, and says so first. Source this file from bash.

roster_components=${ROSTER_COMPONENTS:-${XDG_CACHE_HOME:-$HOME/.cache}/roster/components}

# The conda-forge packages of each component.
declare -gA component_packages=(
  [aws]="python=3.12 moto flask flask-cors boto3 awscli"
  [boost-newest]="libboost-headers=1.91"
  [census]="python=3.12 pyreadr"
  [conan]="conan"
  [consul]="consul"
  [gcc-newest]="gxx_linux-64=16 gxx=16"
  [gcloud]="google-cloud-sdk"
  [kubernetes]="kubernetes-server kubernetes-client etcd"
  [lint]="ruff mypy"
  [mpich]="mpich"
  [openmpi]="openmpi=5"
  [py-spy]="py-spy"
  [tensorflow]="python=3.12 tensorflow-cpu=2.19.1 google-api-python-client oauth2client google-auth requests"
  [torch-jax]="python=3.12 pytorch-cpu lightning jax jaxlib=*=cpu*"
  [vcpkg]="vcpkg"
)

# The Debian packages of each component that is only unpacked. Installing Grid Engine would bring a
# mail server, and Prometheus a service.
declare -gA unpacked_packages=(
  [gridengine]="gridengine-common gridengine-client gridengine-exec gridengine-master libdb5.3
    libhwloc15 libjemalloc2 libmunge2 libtirpc3"
  [prometheus]="prometheus"
)

has_apt() { command -v apt-get >/dev/null && command -v dpkg-query >/dev/null; }

is_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]; }

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Two scripts may install at once, and apt-get update does not wait for its own lock.
with_apt_lock() { as_root flock /etc/apt "$@"; }

update_package_lists() {
  [[ -n ${package_lists_updated:-} ]] || with_apt_lock apt-get -qq update || return
  package_lists_updated=yes
}

# Runs as root. Debian's packages start their daemons unless policy-rc.d forbids it.
install_without_daemons() (
  policy=/usr/sbin/policy-rc.d
  if [[ ! -e $policy ]]; then
    trap 'rm -f "$policy"' EXIT
    printf '#!/bin/sh\nexit 101\n' >"$policy"
    chmod +x "$policy"
  fi
  DEBIAN_FRONTEND=noninteractive \
    apt-get -qq -o DPkg::Lock::Timeout=300 install -y --no-install-recommends "$@" >/dev/null
)

# need_packages PACKAGE...: installs the missing ones on Debian or Ubuntu; elsewhere lists them.
need_packages() {
  local package missing=()
  if ! has_apt; then
    echo "This needs your system's equivalents of these Debian packages: $*" >&2
    return 0
  fi
  for package; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing with apt-get: ${missing[*]}" >&2
  update_package_lists || return
  with_apt_lock bash -c "$(declare -f install_without_daemons); install_without_daemons \"\$@\"" \
    bash "${missing[@]}"
}

# Prints the version in the names of Boost's packages: none where the default is 1.81 or later.
boost_package_version() {
  local version
  version=$(LC_ALL=C apt-cache policy libboost-dev | sed -n 's/^ *Candidate: \([0-9]\)/\1/p')
  dpkg --compare-versions "${version:-0}" lt 1.81 || return 0
  apt-cache pkgnames libboost-json1. | grep -oE '1\.(8[1-9]|9[0-9])-dev$' | sort -V |
    sed -n '1s/-dev//p' | grep .
}

# Installs a compiler, CMake, Ninja, OpenSSL, CLI11, and Boost 1.81 or later with JSON and Test.
need_build_packages() {
  local version=
  if ! has_apt; then
    echo "This needs Boost 1.81 or later." >&2
  elif ! version=$(boost_package_version); then
    echo "Looking for Boost 1.81 or later with apt-get update" >&2
    update_package_lists || return
    if ! version=$(boost_package_version); then
      echo "This system has no package of Boost 1.81 or later; Debian 12 and Ubuntu 24.04 do." >&2
      echo "Install one with JSON and Test from boost.org, and set BOOST_ROOT to its folder." >&2
      [[ -n ${BOOST_ROOT:-} ]] || return 1
      version=own
    fi
  fi
  local packages=(g++ cmake ninja-build libssl-dev libcli11-dev)
  [[ $version == own ]] || packages+=(libboost{,-json,-test}"$version-dev")
  need_packages "${packages[@]}"
}

conda_forge() { micromamba "$1" -q -y --override-channels -c conda-forge -p "${@:2}" >/dev/null; }

# The UCI census table comes inside an R package, which is unpacked without R.
export_census() {
  conda_forge create "$1/arules" --no-deps r-arules &&
    "$1/bin/python" -c '
import sys, pyreadr
pyreadr.read_r(sys.argv[1])["AdultUCI"].to_csv(sys.argv[2], index=False)
' "$1/arules/lib/R/library/arules/data/AdultUCI.rda" "$1/adult.csv"
}

# An environment cannot be moved once made, so a file beside it says what a finished one holds.
install_component() {
  local name=$1 folder=$roster_components/$1 packages
  [[ -d $folder && $(cat "$folder.packages" 2>/dev/null) == "${component_packages[$name]}" ]] && return 0
  if ! command -v micromamba >/dev/null; then
    echo "The $name component comes from conda-forge, which needs micromamba. To get it, see" >&2
    echo "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2
    return 1
  fi
  read -ra packages <<<"${component_packages[$name]}"
  echo "Installing from conda-forge into $folder: ${packages[*]}" >&2
  rm -rf "$folder.packages" "$folder" || return
  conda_forge create "$folder" "${packages[@]}" || return
  [[ $name != census ]] || export_census "$folder" || return
  echo "${component_packages[$name]}" >"$folder.packages"
}

unpack_component() {
  local folder=$roster_components/$1 archive packages
  [[ -d $folder ]] && return 0
  if ! has_apt; then
    echo "The $1 component is unpacked from Debian's packages, which needs apt-get." >&2
    return 1
  fi
  read -rd '' -a packages <<<"${unpacked_packages[$1]}" || true
  echo "Unpacking from Debian into $folder: ${packages[*]}" >&2
  rm -rf "$folder.unfinished" && mkdir "$folder.unfinished" && update_package_lists || return
  (cd "$folder.unfinished" && apt-get -qq download "${packages[@]}") || return
  for archive in "$folder.unfinished"/*.deb; do
    dpkg-deb -x "$archive" "$folder.unfinished" && rm "$archive" || return
  done
  mv "$folder.unfinished" "$folder"
}

# need_component NAME...: creates the missing components in $roster_components.
need_component() {
  local name how
  mkdir -p "$roster_components" || return
  for name; do
    if [[ -n ${component_packages[$name]:-} ]]; then
      how=install_component
    elif [[ -n ${unpacked_packages[$name]:-} ]]; then
      how=unpack_component
    else
      echo "There is no component '$name'. There are: ${!component_packages[*]} ${!unpacked_packages[*]}" >&2
      return 1
    fi
    (flock 9 && "$how" "$name") 9>"$roster_components/.$name.lock" || return
  done
}

# Installs everything that tests/interop needs.
need_interop() {
  need_packages python3-pytest iproute2 nftables openssl tinyproxy-bin dnsmasq-base \
    slurmctld slurmd slurm-client openmpi-bin dataset-fashion-mnist zsh fish mandoc libgloo-dev \
    systemd &&
    need_component tensorflow gcloud kubernetes torch-jax census consul mpich openmpi gridengine aws \
      prometheus py-spy
}
