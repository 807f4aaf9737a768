package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
)

// maxHold frees a node whose suite died while it held a path.
const maxHold = time.Hour

func readFile(_ context.Context, path string) ([]byte, error) {
	return probe.ReadFile(path)
}

func writeFile(_ context.Context, file probe.File) (probe.None, error) {
	return false, probe.WriteFile(file)
}

func remove(_ context.Context, path string) (probe.None, error) {
	return false, probe.Remove(path)
}

func unpack(args []string) error {
	if len(args) != 1 {
		return errors.New("usage: unpack FOLDER < ARCHIVE")
	}
	return probe.Unpack(os.Stdin, args[0])
}

// hold keeps a path open until it is killed.
func hold(args []string) error {
	if len(args) != 1 {
		return errors.New("usage: hold PATH")
	}
	file, err := probe.Open(args[0])
	if err != nil {
		return err
	}
	fmt.Println("held")
	time.Sleep(maxHold)
	return file.Close()
}
