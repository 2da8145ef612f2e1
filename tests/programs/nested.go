// One panic behind four nested byte checks.
package main

import "os"

var depth int

//go:noinline
func parse(data []byte) {
	if len(data) >= 4 && data[0] == 'B' {
		depth++
		if data[1] == 'u' {
			depth++
			if data[2] == 'G' {
				depth++
				if data[3] == '!' {
					panic("found")
				}
			}
		}
	}
}

func main() {
	data, err := os.ReadFile(os.Args[1])
	if err != nil {
		os.Exit(1)
	}
	parse(data)
	if len(data) != 4 || data[3]&1 != 0 {
		os.Exit(2) // a panic's status, without a panic
	}
}
