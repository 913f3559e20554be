package dialect

// ProductNames names every dialect.
func ProductNames() (names []string) {
	for _, d := range dialects {
		names = append(names, d.name())
	}
	return names
}
