# Bash completion for svgraph. Commands and options are read from --help, so they are never stale.

_svgraph() {
  local program=${1/#\~\//$HOME/} word=$2 option=$3 names command offers
  names=$("$program" --help | sed -nE '/^Commands:/,/^$/s/^  ([a-z]+( [a-z]+)?)  .*/\1/p')
  command=$(grep -xF -e "${COMP_WORDS[1]}" -e "${COMP_WORDS[1]} ${COMP_WORDS[2]-}" <<<"$names")
  # Bash makes "=" a word of its own.
  [ "$option" != = ] || option=${COMP_WORDS[COMP_CWORD - 2]}

  if [ "$COMP_CWORD" -eq 1 ]; then
    offers="$(cut -d' ' -f1 <<<"$names" | uniq) --help --version"
  elif [ "$COMP_CWORD" -eq 2 ] && [[ $command != "${COMP_WORDS[1]}" ]]; then
    offers=$(awk -v first="${COMP_WORDS[1]}" '$1 == first { print $2 }' <<<"$names")
  elif [ -z "$command" ]; then
    offers=
  elif [[ $word == -* ]]; then
    offers=$("$program" $command --help | sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p')
  elif [[ $option =~ ^--[a-z-]+$ ]]; then
    offers=$("$program" $command --help | sed -nE "s/^  (-., )?$option ([^ ]*\|[^ ]*).*/\2/p" | tr '|' ' ')
  else
    offers=
  fi
  mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$word")
}

# With nothing to offer, bash completes file names.
complete -o default -F _svgraph svgraph
