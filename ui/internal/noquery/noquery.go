// Package noquery keeps Bubble Tea from asking the terminal for its background
// colour before main runs. A terminal that does not answer would hold up every
// command for five seconds, and the dashboard has no use for the answer.
//
// The query is skipped on a dumb terminal, so TERM says "dumb" while packages
// are initialised. To be initialised before Bubble Tea, this package must
// import nothing but os. A pseudo-terminal test guards that order.
package noquery

import "os"

var term = os.Getenv("TERM")

func init() { os.Setenv("TERM", "dumb") }

// Restore puts TERM back. Call it from the init of a package that imports Bubble Tea.
func Restore() { os.Setenv("TERM", term) }
