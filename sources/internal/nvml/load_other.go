//go:build !linux || nonvml

package nvml

// Load finds no driver in this build. Being able to load one would tie a Linux
// binary to glibc, which the nonvml tag avoids.
func Load(string) (*Library, error) { return nil, ErrNoDriver }
