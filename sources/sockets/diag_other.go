//go:build !linux

package sockets

import (
	"errors"
)

type kernel struct{}

func (*kernel) list([]uint16, func(connection)) (listens bool, err error) {
	return false, errors.New("that needs Linux")
}

func (*kernel) callersOf([]uint16) map[string]string { return nil }
