package dialect

// Products names every dialect.
func Products() (names []string) {
	for _, d := range dialects {
		names = append(names, d.name())
	}
	return names
}
