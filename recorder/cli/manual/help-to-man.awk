# Turns a command's help into a man page. The help has "Usage:" lines, paragraphs, headings that end
# in a colon, and indented lists in which two spaces part a term from its description.

function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    return "\\&" text
}

function section(name) {
    print ".SH \"" toupper(name) "\""
    current = name
}

BEGIN {
    print ".TH " toupper(ENVIRON["NAME"]) " 1 \"\" \"" ENVIRON["VERSION"] "\""
    print ".nh\n.ad l"
    section("Name")
    print ENVIRON["NAME"] " \\- " escaped(ENVIRON["SUMMARY"])
    section("Synopsis")
}

/^$/ {
    if (current == "Synopsis")
        section("Description")
    else
        pending = 1
    next
}

/^[A-Z][a-z ]*:$/ {
    section(substr($0, 1, length($0) - 1))
    pending = 0
    next
}

{
    line = $0
    sub(/^(Usage:)? */, "", line)
    if (current == "Synopsis") {
        print escaped(line) "\n.br"
    } else if ($0 ~ /^(  [^ ]| +-)/ && match(line, /  +/)) {
        print ".TP\n\\fB" escaped(substr(line, 1, RSTART - 1)) "\\fR"
        print escaped(substr(line, RSTART + RLENGTH))
    } else if ($0 ~ /^  (-|streamscope )/) {
        print ".TP\n\\fB" escaped(line) "\\fR"
    } else {
        print (pending ? ".PP\n" : "") escaped(line)
    }
    pending = 0
}

END {
    section("See also")
    print escaped(ENVIRON["SEE_ALSO"])
}
