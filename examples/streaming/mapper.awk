{
    count = split(tolower($0), words, /[^a-z]+/)
    for (at = 1; at <= count; at++) if (words[at] != "") print words[at] "\t" 1
}
