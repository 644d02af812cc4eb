#!/bin/sh
# Usage: charge.sh TONNES SHARE_PERCENT LOSS_PERCENT. Prints the kilograms to charge.
set -eu
awk -v tonnes="$1" -v share="$2" -v loss="$3" 'BEGIN { printf "%.0f\n", tonnes * 1000 * share / (100 - loss) }'
