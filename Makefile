EXTENSION = groupvalues
MODULE_big = groupvalues

root := $(dir $(firstword $(MAKEFILE_LIST)))
OBJS = $(patsubst $(root)%.c,%.o,$(wildcard $(root)src/*.c $(root)src/*/*.c))

# Fused multiply-adds would round differently from the server's float aggregates.
PG_CFLAGS = -ffp-contract=off -Wno-declaration-after-statement -MMD -MP
PG_CPPFLAGS = -I$(root)src

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
override with_llvm = no
include $(PGXS)

$(shell mkdir -p $(sort $(dir $(OBJS))))
-include $(OBJS:.o=.d)
