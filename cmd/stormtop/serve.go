package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"stormtop/recipes"
	"stormtop/sources/output"
	"stormtop/sources/page"
	"stormtop/ui"
)

func newServe() *cobra.Command {
	var (
		live            liveFlags
		address, folder string
		keep            = longDuration(24 * time.Hour)
	)
	cmd := &cobra.Command{
		Use:   "serve [URL...]",
		Short: "Export signals and findings as Prometheus metrics",
		Long: `Serve watches like the dashboard, and answers at /metrics for Prometheus, at
/status with the diagnosis as a page, and at /verdict with the same in JSON. It
has no authentication, so it listens on loopback unless told otherwise.

With --record, an incident is already on disk when its alert fires. Every
command that takes a FILE takes that folder too.`,
		Example: `  stormtop serve localhost:8000 localhost:9901
  stormtop serve --config stormtop.yaml --listen :9858
  stormtop serve --kube -n llm --record /var/lib/stormtop --keep 48h`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if folder == "" && cmd.Flags().Changed("keep") {
				return errors.New("--keep needs a folder: add --record FOLDER")
			}
			listener, err := net.Listen("tcp", address)
			if err != nil {
				return fmt.Errorf("--listen takes a free HOST:PORT or :PORT: %w", err)
			}
			defer listener.Close()
			session, err := live.open(cmd.Context(), args)
			if err != nil {
				return err
			}
			exporter := ui.NewExporter()
			var record func(page.Fetch) error
			if folder != "" {
				rotation, err := output.Rotate(folder, time.Duration(keep))
				if err != nil {
					return err
				}
				defer rotation.Close()
				record = despiteFailures(rotation, exporter.SetRecording, cmd.ErrOrStderr())
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "stormtop: serving http://%s/metrics\n", listener.Addr())
			session.remark(cmd.ErrOrStderr())
			return serve(cmd.Context(), session, exporter, listener, record)
		},
	}
	live.register(cmd)
	cmd.Flags().StringVar(&address, "listen", "127.0.0.1:9858", "`ADDRESS` to listen on")
	cmd.Flags().StringVar(&folder, "record", "", "also keep a rolling recording in this `FOLDER`")
	cmd.Flags().Var(&keep, "keep", "how much of it to keep, such as 48h or 7d")
	return cmd
}

// despiteFailures records without ever failing, since a full disk must not silence the
// alerts. It shows each write's outcome, and logs a failure now and then.
func despiteFailures(recording fetchWriter, show func(ok bool), log io.Writer) func(page.Fetch) error {
	var toldAt time.Time
	return func(f page.Fetch) error {
		err := recording.Write(f)
		if show(err == nil); err != nil && f.Time.Sub(toldAt) >= 10*time.Minute {
			toldAt = f.Time
			fmt.Fprintln(log, "stormtop: not recording:", err)
		}
		return nil
	}
}

// serve exports the session until ctx ends or the listener fails. record may be nil.
func serve(ctx context.Context, session *session, exporter *ui.Exporter, listener net.Listener, record func(page.Fetch) error) error {
	server := &http.Server{Handler: exporter, ReadHeaderTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 5 * time.Minute}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stopped := make(chan error, 1)
	go func() {
		stopped <- server.Serve(listener)
		cancel()
	}()
	err := session.run(ctx, record, func(s *recipes.Snapshot) error {
		exporter.Publish(s)
		return nil
	})
	server.Close()
	if serveErr := <-stopped; !errors.Is(serveErr, http.ErrServerClosed) {
		return serveErr
	}
	return err
}
