package ui

import (
	"os"

	"golang.org/x/term"

	"stormtop/ui/internal/dashboard"
)

type (
	// A Dashboard is the full-screen view of a live session or a replay.
	Dashboard = dashboard.Dashboard

	// DashboardOptions are the user's choices, and what a Dashboard needs from outside ui.
	DashboardOptions = dashboard.Options
)

// NewDashboard returns a dashboard that has not yet touched the terminal.
func NewDashboard(options DashboardOptions) *Dashboard { return dashboard.New(options) }

// HasTerminal reports whether standard output can show a dashboard.
func HasTerminal() bool { return term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("TERM") != "dumb" }
