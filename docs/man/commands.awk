# Turns docs/reference.md into the man page's section for each command. A group
# of flags that an earlier command has too is given as a pointer to it.

function roff(text) {
	gsub(/\\/, "\\e", text); gsub(/-/, "\\-", text); gsub(/'/, "\\(aq", text)
	return "\\&" text
}

function end_group() {
	if (title != "" && (title, group) in first) print ".SS " roff(title) "\nAs for\n.BR \"" first[title, group] "\" ."
	else if (title != "") { printf ".SS %s\n%s", roff(title), group; first[title, group] = command }
	title = group = ""
}

/^## /             { command = substr($0, 4); print ".SH " toupper(command) }
/^```/             { end_group(); inside = !inside; in_description = 1; next }
!inside            { next }
/^(Examples|Usage):$/ { in_description = 0 }

in_description && /^ / { print ".nf\n" roff($0) "\n.fi"; next }
in_description     { print $0 == "" ? ".PP" : roff($0); next }
$0 == ""           { end_group(); next }
title == ""        { title = $0; sub(/:$/, "", title); next }

title ~ /^(Examples|Usage)$/ {
	sub(/^ +/, ""); goes_on = sub(/ \\$/, "")
	group = group (went_on ? "" : ".HP 4\n") roff($0) "\n"
	went_on = goes_on; next
}
/^  [^ ]/          { sub(/^ +/, ""); match($0, /  +/); group = group ".TP\n.B " roff(substr($0, 1, RSTART - 1)) "\n"; $0 = substr($0, RSTART) }
                   { sub(/^ +/, ""); group = group roff($0) "\n" }
