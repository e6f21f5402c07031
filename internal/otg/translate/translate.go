// Package translate turns an Open Traffic Generator config into the typed test.
package translate

import (
	_ "github.com/open-traffic-generator/snappi/gosnappi/otg"
	_ "google.golang.org/grpc"
)
