#!/bin/bash
# Stands in for Claude Code with an input box. It adds each prompt to ~/prompts, and runs it as a shell command.
# $START runs before the box is drawn. With $DEAF nothing echoes, and with $NO_ENTER Enter breaks the line.
# All that it reads from the terminal goes to ~/typed. ~/reaction, if it is there, runs ahead of each prompt.
export CLAUDE_CODE_ENTRYPOINT=cli
status() { printf '\e]7501;state=%s\a' "$1"; }
event() {
    printf '{"session_id": "%s", "hook_event_name": "%s", %s}' "${SESSION:-s$$}" "$1" "$2" |
        sh "$OVERPANE_HOOK" claude launch $3
}
json() { local text=${1//\\/\\\\}; text=${text//\"/\\\"}; printf '"%s"' "${text//$'\n'/\\n}"; }
draw() { printf '\e[2J\e[H%s' "${1//$'\n'/$'\r\n'}"; }
box() {
    local shown=${draft//$'\n'/$'\n  '}
    draw $'────────\n❯ '"${shown:-$'\e[2mTry something\e[m'}"$'\n────────'
}
# A `read` with a timeout can lose the byte that it has just taken, so this only looks.
has_input() { read -t 0 || { sleep 0.05; read -t 0; }; }
# Reads into $key. Other bytes that come with Esc belong to it.
key() {
    local more
    IFS= read -rsN1 key || return
    while [[ $key == $'\e'* && $key != *[~A-Z] ]] && has_input && IFS= read -rsN1 more; do key+=$more; done
    printf %s "$key" >>~/typed
}

# What a prompt can do. A turn that none of these ends is done, with the answer in $answer.
say() { answer=$1; }
fail() { event StopFailure "\"last_assistant_message\": $(json "$1")"; status error; ended=1; }
hold() {
    until rm ~/go 2>/dev/null; do
        has_input && key && [ "$key" = $'\e' ] && { event Interrupt '"source": "user"'; status idle; ended=1; return 1; }
    done
    return 0
}
dialog() {
    draw $'────────\n Bash command\n '"$1"$'\n Do you want to proceed?\n ❯ 1. Yes\n   2. No'
    status blocked:kind=permission
}
# Asks with a hook that waits, whose reply goes to ~/reply, and with a dialog that takes any key.
request() {
    rm -f ~/reply
    if [[ $1 == *agent_id* ]]; then
        event PermissionRequest "$1" wait >~/reply
    else
        { event PermissionRequest "$1" wait >~/reply.draft; mv ~/reply.draft ~/reply; } &
    fi
    dialog "$2"
    until grep -qs decision ~/reply || { has_input && key; }; do :; done
    status working
    box
}
ask() { request "\"tool_name\": \"Bash\", \"tool_input\": {\"command\": $(json "$1")}$2" "$1"; }

stty raw -echo
eval "$START"
printf '\e[?2004h'
box
status idle
while key; do
    case $key in
        $'\e[200~') pasting=1 ;;
        $'\e[201~') pasting=; box ;;
        $'\x15') draft=; box ;;
        $'\r' | $'\n')
            if [ -n "$pasting$NO_ENTER" ]; then draft+=$'\n'; continue; fi
            prompt=$draft draft= answer=done ended=
            box
            if [ "$prompt" = /clear ]; then
                status working
                SESSION+=-cleared
                event SessionStart '"source": "clear"'
                status idle
                continue
            fi
            printf '%s\0' "$prompt" >>~/prompts
            event UserPromptSubmit "\"prompt\": $(json "$prompt")"
            status working
            [ ! -e ~/reaction ] || . ~/reaction
            eval "$prompt" 2>/dev/null
            [ -n "$ended" ] || { event Stop "\"last_assistant_message\": $(json "$answer")"; status done; }
            ;;
        *) [ -n "$DEAF" ] || draft+=$key; [ -n "$pasting" ] || box ;;
    esac
done
