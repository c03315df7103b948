#!/bin/sh
# overpane's hook: overpane-hook DIALECT launch|installed [wait], with the event on standard input.
#
# It leaves the event in the spool folder beside it and returns. So it needs no server and no overpane binary,
# and loses nothing while none runs. It always succeeds, and prints only a notice or a reply that it waited for.
exec 4>&1 >/dev/null 2>&1
umask 077
give_up() { cat; exit 0; }
[ -n "$OVERPANE_LAUNCH" ] || give_up
file=${0%/*}/spool/$OVERPANE_PANE
# On a busy machine each program that this starts delays the report, and Linux gives a name without one.
if read -r unique </proc/sys/kernel/random/uuid && [ -n "$unique" ]; then
    file=$file.$unique
else
    file=$(mktemp "$file.XXXXXXXX") || give_up
fi

{
    printf '%s %s %s' "$OVERPANE_LAUNCH" "$1" "$2"
    # The ancestors say which agent in the pane this is from. They may be gone when the server looks. Where the
    # system has no /proc, the server finds those above the first.
    pid=$PPID
    for _ in 1 2 3 4 5 6 7 8; do
        parent=0 name=
        if [ -r "/proc/$pid/status" ]; then
            while read -r key value _; do
                case $key in
                    Name:) name=$value ;;
                    PPid:) parent=$value; break ;;
                esac
            done <"/proc/$pid/status"
        fi
        printf ' %s:%s' "$pid" "$name"
        [ "$parent" -gt 1 ] || break
        pid=$parent
    done
    echo
    cat
} >"$file" || { rm -f "$file"; give_up; }

# What the agent must be told with its next prompt is a JSON string. Whoever takes the file tells it.
notice=${0%/*}/spool/$OVERPANE_PANE.notice
if [ -f "$notice" ]; then
    for event in UserPromptSubmit BeforeAgent; do
        grep -Eq "\"hook_event_name\": ?\"$event\"" "$file" && mv "$notice" "$file.told" || continue
        if [ "$1" = copilot ]; then
            printf '{"additionalContext":%s}\n' "$(cat "$file.told")" >&4
        else
            printf '{"hookSpecificOutput":{"hookEventName":"%s","additionalContext":%s}}\n' "$event" "$(cat "$file.told")" >&4
        fi
        rm -f "$file.told"
    done
fi

# Claude Code shows its own dialog meanwhile, but not for a subagent, and a run with no terminal has none.
if [ "$3" = wait ] && [ "$CLAUDE_CODE_ENTRYPOINT" = cli ] && ! grep -q '"agent_id":' "$file" &&
    mkfifo "$file.reply"; then
    trap 'rm -f "$file.reply"' EXIT
    trap 'exit 0' HUP INT TERM
    exec 3<>"$file.reply"
    mv "$file" "$file.hook" && IFS= read -r reply <&3 && printf '%s\n' "$reply" >&4
else
    mv "$file" "$file.hook" || rm -f "$file"
fi
exit 0
