#!@SHELL@
# Stands in for an agent's program in a pane's shell, and gives it overpane's hooks. overpane rewrites this file.
program=${0##*/}
set -f

# Neither a wrapper further down the PATH nor the agent's own commands come back here.
IFS=:
rest=
for folder in $PATH; do
    [ "$folder" -ef "${0%/*}" ] || rest=${rest:+$rest:}$folder
done
PATH=$rest
command -v "$program" >/dev/null || { echo "$program: command not found" >&2; exit 127; }
case $1 in @NOT_AGENT@) exec "$program" "$@" ;; esac

# The arguments of a resume already hold what an alias adds.
IFS='@SEPARATOR@'
if [ -n "$OVERPANE_RESUME_ARGUMENTS" ]; then
    case $IFS$*$IFS in *"$IFS$OVERPANE_RESUME_ARGUMENTS$IFS"*) set -- $OVERPANE_RESUME_ARGUMENTS ;; esac
fi
# An agent's environment is read for these. It may take 128 KiB for one variable.
arguments=$*
[ ${#arguments} -gt 30000 ] || export OVERPANE_ARGUMENTS="$arguments"
@EXTRA@

# Ours go first, or beside the last option that would replace them.
count=0 place=0
for word; do
    count=$((count + 1))
    case $word in --) break ;; @RIVALS@) place=$count ;; esac
done
[ $place != 0 ] || exec "$program" @FLAGS@ "$@"
for word; do
    shift
    place=$((place - 1))
    [ $place != 0 ] || set -- "$@" @FLAGS@
    set -- "$@" "$word"
done
exec "$program" "$@"
