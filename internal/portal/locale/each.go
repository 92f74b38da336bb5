package locale

// InEach returns the text that say gives in each language.
func InEach(say func(Language) string) Text {
	text := Text{}
	for _, l := range Languages() {
		text[l] = say(l)
	}
	return text
}
