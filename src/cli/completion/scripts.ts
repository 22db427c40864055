/**
 * Each script asks `coppice __complete WORD...`, which answers as kubectl expects of a plugin: a
 * line for each candidate, with a description after a tab, then `:0` to offer files or `:4` not to.
 * Candidates are never evaluated.
 */
export const scripts = {
  bash: `_coppice() {
  local line words
  read -ra words <<< "\${COMP_LINE:0:COMP_POINT}"
  [[ \${COMP_LINE:COMP_POINT-1:1} == [[:space:]] ]] && words+=("")
  # Bash replaces only what follows the last = or :.
  local typed=\${words[\${#words[@]}-1]}
  local kept=\${typed%"\${typed##*[=:]}"}
  COMPREPLY=()
  while IFS= read -r line; do
    case $line in
      :0) compopt -o default 2>/dev/null ;;
      :*) ;;
      *) line=\${line%%$'\\t'*}; COMPREPLY+=("\${line#"$kept"}") ;;
    esac
  done < <(coppice __complete "\${words[@]:1}" 2>/dev/null)
}
complete -F _coppice coppice kubectl-coppice
`,
  zsh: `#compdef coppice kubectl-coppice
_coppice() {
  local -a lines
  lines=("\${(@f)$(coppice __complete "\${(@)words[2,CURRENT]}" 2>/dev/null)}")
  if [[ $lines[-1] == :0 ]]; then
    compset -P '--*='
    _files
    return
  fi
  lines=("\${(@)\${(@)lines[1,-2]//:/\\\\:}/$'\\t'/:}")
  _describe coppice lines
}
if [[ $funcstack[1] == _coppice ]]; then _coppice; else compdef _coppice coppice kubectl-coppice; fi
`,
  fish: `function __coppice
  set -l typed (commandline -ct)
  set -l lines (coppice __complete (commandline -opc)[2..] "$typed" 2>/dev/null)
  if test "$lines[-1]" = :0
    __fish_complete_path "$typed"
  else
    string match -v -- ':*' $lines
  end
end
complete -c coppice -c kubectl-coppice -f -a '(__coppice)'
`,
} as const;

export type Shell = keyof typeof scripts;
