# Reads the output of --help, and prints what may follow the word $previous and become $current:
# ":files", ":folders", or one candidate a line, with a tab and its description.
# The shells hold this program in single quotes, so it must have none.

/^[^ ]/ { section = tolower($1); takesSource = takesSource || section == "positionals:"; next }

section == "subcommands:" && /^  [a-z]/ { names[++count] = $1; $1 = ""; texts[count] = $0; next }

/^ +-/ && index($0, "-") < 20 {
  for (field = 1; $field ~ /^-/; field++)
    names[count + 1] = names[count + 1] "," $field
  count++
  if ($field ~ /^[A-Z][A-Z:=_]*$/ && index($0, $(field - 1) " " $field))
    types[count] = $(field++)
  while ($field ~ /^(-.*|[.][.][.]|REQUIRED|Needs:|Excludes:)$/)
    field++
  for (; field <= NF; field++)
    texts[count] = texts[count] " " $field
  next
}

/^    / && count { $1 = $1; texts[count] = texts[count] " " $0 }

# A description that names values does so in lower case: "plan (the default), llvm or shdl".
function printValues(text,   values, total, i) {
  sub(/;.*/, "", text)
  sub(/^.*:/, "", text)
  if (text !~ /^ [a-z].* or [a-z][-a-z]*( [(].*[)])?$/)
    return
  total = split(text, values, /,| or /)
  for (i = 1; i <= total; i++)
    if (match(values[i], /[-a-z]+/))
      print substr(values[i], RSTART, RLENGTH)
}

END {
  for (i = 1; i <= count; i++) {
    if (!(i in types) || ENVIRON["previous"] == "" || !index(names[i] ",", "," ENVIRON["previous"] ","))
      continue
    if (types[i] == "FILE" || types[i] == "OUT")
      print ":files"
    else if (types[i] == "DIR")
      print ":folders"
    else
      printValues(texts[i])
    exit
  }
  wantsOption = ENVIRON["current"] ~ /^-/
  if (takesSource && !wantsOption) {
    print ":files"
    exit
  }
  hasSubcommands = count && names[count] !~ /^,/
  for (i = 1; i <= count; i++) {
    if (hasSubcommands && wantsOption != (names[i] ~ /^,/))
      continue
    total = split(names[i], words, ",")
    for (j = 1; j <= total; j++)
      if (words[j] != "")
        print words[j] "\t" substr(texts[i], 2)
  }
}
