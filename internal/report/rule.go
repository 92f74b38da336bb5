package report

// Refuse returns a usage error if broken is true, and otherwise nil. The hint may
// be empty. With cmp.Or, a list of them checks options against each other.
func Refuse(broken bool, message, hint string) error {
	if !broken {
		return nil
	}
	return &Error{Kind: Usage, Message: message, Hint: hint}
}
