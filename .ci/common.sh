# shellcheck shell=bash
# Shared by .ci/run and the scripts in .ci/install.

# Installs the Debian packages that are missing.
apt_install() {
  local as_root=()
  dpkg -s "$@" >/dev/null 2>&1 && return
  [[ $EUID == 0 ]] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}
