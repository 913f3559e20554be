// Stormtop diagnoses overload on LLM serving nodes as it happens.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"stormtop/internal/redact"
)

// An exitCode ends the program with that status and no message.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

func main() {
	// SIGHUP is a dropped SSH connection, after which a recording must still be
	// flushed. Catching it under nohup would end a recorder that was meant to stay.
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	err := newRoot().ExecuteContext(ctx)
	stop()
	os.Exit(status(err))
}

// status reports err and picks the exit status. Errors are 3, "unknown" to a
// monitoring system, since check and probe use 1 and 2 for verdicts.
func status(err error) int {
	var code exitCode
	switch {
	case err == nil:
		return 0
	case errors.As(err, &code):
		return int(code)
	case errors.Is(err, context.Canceled):
		err = errors.New("interrupted")
	}
	fmt.Fprintln(os.Stderr, "stormtop:", redact.Arguments(err.Error(), os.Args[1:]))
	return 3
}

func newRoot() *cobra.Command {
	root := newWatch()
	root.AddCommand(newReplay(), newDemo(), newReport(), newCompare(), newNote(), newCapacity(), newRecipes(), newCheck(), newDoctor(), newServe(), newRecord(), newConvert(), newInspect(), newImport())
	root.AddCommand(newProbe(), newObserver(), newJSONTopic())
	finishRoot(root)
	return root
}
