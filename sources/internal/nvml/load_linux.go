//go:build !nonvml

package nvml

import "github.com/ebitengine/purego"

// Load opens the shared library at path, but does not yet call it.
func Load(path string) (*Library, error) {
	handle, err := purego.Dlopen(path, purego.RTLD_LAZY|purego.RTLD_LOCAL)
	if err != nil {
		return nil, ErrNoDriver
	}
	symbols := map[string]uintptr{}
	return &Library{invoke: func(name string, args ...uintptr) status {
		symbol, known := symbols[name]
		if !known {
			symbol, _ = purego.Dlsym(handle, name) // an older driver lacks some
			symbols[name] = symbol
		}
		if symbol == 0 {
			return functionNotFound
		}
		result, _, _ := purego.SyscallN(symbol, args...)
		return status(result)
	}}, nil
}
