#!/usr/bin/env bash
# Lifts Ubuntu's restriction on user namespaces, which the isolation level `namespace` needs.
set -euo pipefail
# shellcheck source=action/common.sh
source "$GITHUB_ACTION_PATH/action/common.sh"

case $LOOP_USER_NAMESPACES in
  true | '') ;;
  false) exit 0 ;;
  *) fail "the input 'user-namespaces' must be true or false" ;;
esac

# A hosted runner is thrown away after the job, but anyone else's machine would keep the setting.
[[ ${RUNNER_ENVIRONMENT-} == github-hosted && $RUNNER_OS == Linux ]] || exit 0

# With -e, a kernel that has no such restriction is no error.
sudo -n sysctl -e -w kernel.apparmor_restrict_unprivileged_userns=0 ||
  echo "::warning::user namespaces could not be switched on, so jobs may get the isolation level 'copy'"
