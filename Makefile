EXTENSION = groupvalues
MODULE_big = groupvalues

root := $(dir $(firstword $(MAKEFILE_LIST)))
names = $(sort $(basename $(notdir $(wildcard $(root)$(1)))))

objects = $(patsubst $(root)%.c,%.o,$(wildcard $(root)src/*.c $(root)src/*/*.c))
OBJS = $(filter-out src/loader.o,$(objects))
DATA = $(patsubst %,sql/%.sql,$(call names,sql/$(EXTENSION)--*.sql))
EXTRA_CLEAN = $(objects:.o=.d) src/loader.o src/loader.so

# Each test depends on setup alone.
REGRESS = setup $(filter-out setup $(EXTENSION)--%,$(call names,sql/*.sql))
ISOLATION = $(call names,specs/*.spec)
ISOLATION_OPTS = --load-extension=$(EXTENSION)
ENCODING = UTF8
NO_LOCALE = 1

release := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" $(root)$(EXTENSION).control)

# Fused multiply-adds would round differently from the server's float aggregates.
PG_CFLAGS = -ffp-contract=off $(CFLAGS_VECTORIZE) -Wno-declaration-after-statement -MMD -MP
# Before 16 every symbol is exported, and each new connection would have to look them all up.
PG_LDFLAGS = -Wl,-Bsymbolic
PG_CPPFLAGS = -I$(root)src -DGV_VERSION='"$(release)"'

PG_CONFIG ?= pg_config
export PG_CONFIG

# These commands may have to install the server first, so they must start without PGXS.
commands = demo test test-asan test-valgrind test-slow test-install fuzz bench lint dist deb

ifneq ($(filter-out $(commands),$(or $(MAKECMDGOALS),all)),)
problem := $(shell $(root)scripts/check-server '$(PG_CONFIG)')
$(if $(problem),$(error $(problem)))

PGXS := $(shell $(PG_CONFIG) --pgxs)
override with_llvm = no
include $(PGXS)

# Out of tree, look for sources only: objects beside them may be for another server.
override srcdir := $(root)
override VPATH =
vpath %.c $(root)
vpath %.control $(root)

$(shell mkdir -p $(sort $(dir $(OBJS))))
-include $(objects:.o=.d)

# The loader is a library of its own. src/loader.c explains the name that it is installed under.
installed_loader = '$(DESTDIR)$(pkglibdir)/euc2004_sjis2004'

all: src/loader.so
src/loader.so: src/loader.o
install: install-loader
uninstall: uninstall-loader

.PHONY: install-loader uninstall-loader
install-loader: src/loader.so installdirs-lib
	$(INSTALL_SHLIB) $< $(installed_loader)
uninstall-loader:
	rm -f $(installed_loader)

# The stamp changes whenever any other object does.
stamped := $(filter-out src/base/build.o,$(OBJS))
src/base/build.o: $(stamped)
src/base/build.o: private override CPPFLAGS += \
	-DGV_BUILD='"$(shell cat $(stamped) | sha256sum | cut -c -24)"'
endif

.PHONY: $(commands)
need = @$(root)scripts/install-packages
test_tools = git python3-pytest python3-psycopg python3-pglast

demo:
	$(need)
	@$(root)scripts/demo

bench:
	$(need) python3-pglast
	@$(root)scripts/bench $(ARGS)

test fuzz:
	$(need) $(test_tools)
	@$(root)scripts/$@ $(ARGS)

test-asan test-valgrind:
	$(need) $(test_tools) $(filter valgrind,$(@:test-%=%))
	@$(root)scripts/test-checked $(@:test-%=%) $(ARGS)

test-slow:
	$(need) $(test_tools)
	@$(root)scripts/test test/slow_sizes.py

test-install: deb
	@$(root)scripts/test-install $(release)

lint:
	$(need) $(test_tools) clang-format clang-tidy shellcheck flake8 mypy
	@$(root)scripts/lint

dist:
	@$(root)scripts/dist $(release)

deb: dist
	$(need) build-essential debhelper postgresql-server-dev-all
	@$(root)scripts/deb $(release)
