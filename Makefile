PYTHON ?= python3
BIN := .venv/bin
# Stubs run only with the gRPC version that made them, or a newer one: so use the oldest that pyproject.toml admits.
GENERATOR := grpcio-tools==1.71.0 mypy-protobuf==3.6.0
PROTOC := PATH=.venv-protos/bin:$$PATH python -m grpc_tools.protoc -Irlctl/wire/generated=protos

.PHONY: demo test test-gpu test-lowest lint format protos bench bench-self-play bench-analog bench-teams bench-gpu

demo: .venv/.installed
	$(BIN)/rlctl train snake --minutes 1

test: .venv/.installed
	$(BIN)/pytest --numprocesses 2 --dist loadfile

test-gpu: .venv/.installed
	$(BIN)/python -c "import torch; assert torch.cuda.is_available(), 'torch sees no CUDA device'"
	$(BIN)/pytest -m gpu

# The tests, with every library at its lower bound; and then the export, with those onnx packages and our usual torch.
# It downloads a CUDA build of torch, several GB. TESTS narrows it, as in `make test-lowest TESTS=tests/agents/test_onnx_export.py`.
test-lowest: .venv-lowest/.installed .venv-lowest-onnx/.installed
	.venv-lowest/bin/pytest --numprocesses 2 --dist loadfile $(TESTS)
	.venv-lowest-onnx/bin/pytest tests/agents/test_onnx_export.py

lint: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/.installed
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

bench: .venv/.installed .venv-peers/.installed
	$(BIN)/python -m benchmarks.commands
	$(BIN)/python -m benchmarks.scale
	$(BIN)/python -m benchmarks.learning
	$(BIN)/python -m benchmarks.cluster
	$(BIN)/python -m benchmarks.replay
	$(BIN)/python -m benchmarks.capacity
	$(BIN)/python -m benchmarks.dodge
	$(BIN)/python -m benchmarks.duel_game
	$(BIN)/python -m benchmarks.connect6 speed
	$(BIN)/python -m benchmarks.gateway

# It takes about three hours. PARTS narrows it, as in `make bench-self-play PARTS="kuhn --seeds 1"`.
bench-self-play: .venv-peers/.installed
	.venv-peers/bin/python -m benchmarks.self_play $(PARTS)

bench-analog: .venv-peers/.installed
	.venv-peers/bin/python -m benchmarks.analog $(PARTS)

bench-teams: .venv-peers/.installed
	.venv-peers/bin/python -m benchmarks.teams $(PARTS)

bench-gpu: .venv/.installed
	$(BIN)/python -m benchmarks.learner

protos: .venv-protos/.installed
	$(PROTOC) --python_out=. --pyi_out=. protos/*.proto
	$(PROTOC) --grpc_python_out=. --mypy_grpc_out=quiet:. $(shell grep -l ^service protos/*.proto)

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable ".[dev]"
	touch $@

.venv-lowest/.installed: pyproject.toml
	$(PYTHON) -m venv .venv-lowest
	$(PYTHON) tests/support/lower_bounds.py > .venv-lowest/constraints.txt
	.venv-lowest/bin/pip install --constraint .venv-lowest/constraints.txt --editable ".[dev]"
	touch $@

.venv-lowest-onnx/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-lowest-onnx
	$(PYTHON) tests/support/lower_bounds.py onnx > .venv-lowest-onnx/constraints.txt
	grep ^torch== constraints.txt >> .venv-lowest-onnx/constraints.txt
	.venv-lowest-onnx/bin/pip install --constraint .venv-lowest-onnx/constraints.txt --editable ".[dev]"
	touch $@

.venv-protos/.installed: Makefile
	$(PYTHON) -m venv .venv-protos
	.venv-protos/bin/pip install $(GENERATOR)
	touch $@

# rlctl is installed here too, to train on the peers' games. OpenSpiel's NFSP needs dm-tree.
# SlimeVolley's physics needs none of the packages that it asks for.
.venv-peers/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --constraint constraints.txt --editable . stable-baselines3==2.9.0 open-spiel==2.0.2 dm-tree==0.1.10 \
		sbx-rl==0.28.0 box2d==2.3.10 mpe2==1.2.0 "gymnasium[mujoco]"
	.venv-peers/bin/pip install --no-deps slimevolleygym==0.1.0
	touch $@
