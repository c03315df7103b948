# Keeps overpane's shims first on the PATH. fish runs this after the user's own start-up files.
function __overpane_path --on-event fish_preexec
    set -l others
    for folder in $PATH
        test "$folder" = "$OVERPANE_SHIMS"; or set -a others $folder
    end
    set -gx PATH $OVERPANE_SHIMS $others
end
