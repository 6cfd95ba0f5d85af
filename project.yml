title: "spacy-lowres: a tagger and a parser from a small corpus"
description: |
  `spacy project run all` converts a corpus to DocBin, trains, evaluates and packages a pipeline.
  It runs on the model-labelled Indonesian sample in `corpus/`, whose scores are not results.

  For your own files, in any format that `spacy lowres convert` reads (write paths with `/`,
  also on Windows):

      spacy project run all . --vars.lang ug --vars.train mine/train.conllu --vars.test mine/test.conllu

  For a Universal Dependencies treebank, which is downloaded:

      spacy project run ud . --vars.treebank UD_Wolof-WTB --vars.prefix wo_wtb

vars:
  train: "corpus/train.conllu"
  test: "corpus/test.conllu"
  # The language's code, which starts the wheel's name. `auto` is `id` for the sample, the start of
  # the name of a UD file such as wo_wtb-ud-train.conllu, and otherwise `xx`.
  lang: "auto"
  # A file in configs/.
  preset: "accurate"
  seed: 0
  name: "lowres"
  version: "0.1.0"
  treebank: "UD_Indonesian-CSUI"
  prefix: "id_csui"
  release: "r2.15"
  ud_url: "https://raw.githubusercontent.com/UniversalDependencies"

directories: ["data", "training", "metrics", "packages"]

workflows:
  all: [convert, train, evaluate, package, show]
  ud: [download, train, evaluate, package, show]
  malt: [convert, train-malt, evaluate-malt]
  steimel2020: [convert, cross-validate-steimel]
  green2012: [convert, compare-green]
  avinesh2007: [convert, cross-validate-avinesh]

commands:
  - name: convert
    help: "Convert the training and test files to DocBin"
    script:
      - 'python scripts/to_docbin.py "${vars.train}" data/train.spacy --lang ${vars.lang}'
      - 'python scripts/to_docbin.py "${vars.test}" data/test.spacy'
    # Two variables side by side in a list would be joined into one string.
    deps: ["${vars.train}", scripts/to_docbin.py, "${vars.test}"]
    outputs: [data/train.spacy, data/train.lang, data/test.spacy]

  - name: download
    help: "Download a Universal Dependencies treebank and convert it to DocBin"
    script:
      - "python scripts/to_docbin.py ${vars.ud_url}/${vars.treebank}/${vars.release}/${vars.prefix}-ud-train.conllu data/train.spacy --lang ${vars.lang}"
      - "python scripts/to_docbin.py ${vars.ud_url}/${vars.treebank}/${vars.release}/${vars.prefix}-ud-test.conllu data/test.spacy"
    outputs: [data/train.spacy, data/train.lang, data/test.spacy]

  - name: train
    help: "Train every layer that the corpus has"
    script:
      - "python scripts/train.py data/train.spacy -o training/model --config configs/${vars.preset}.cfg --seed ${vars.seed}"
    deps: [data/train.spacy, data/train.lang, "configs/${vars.preset}.cfg"]
    outputs: [training/model]

  - name: evaluate
    help: "Score the pipeline, each tagger, each parser member and their vote on the test file"
    script:
      - "python -m spacy lowres evaluate training/model data/test.spacy --parts --json metrics/scores.json"
    deps: [training/model, data/test.spacy]
    outputs: [metrics/scores.json]

  - name: package
    help: "Build a wheel of the pipeline in packages/"
    script:
      - "python scripts/package.py training/model packages ${vars.name} ${vars.version} --scores metrics/scores.json"
    deps: [training/model, metrics/scores.json]

  - name: show
    help: "Print the trained pipeline's analysis of the first test sentences"
    script:
      - "python scripts/show.py training/model data/test.spacy"
    deps: [training/model, data/test.spacy]
    no_skip: true

  - name: train-malt
    help: "Train the ensemble of Green et al. on the real MaltParser (see docs/maltparser.md)"
    script:
      - "python scripts/train.py data/train.spacy -o training/malt --config configs/malt.cfg --seed ${vars.seed}"
    deps: [data/train.spacy, data/train.lang, configs/malt.cfg]
    outputs: [training/malt]

  - name: evaluate-malt
    help: "Score each MaltParser system and their vote on the test file"
    script:
      - "python -m spacy lowres evaluate training/malt data/test.spacy --parts --json metrics/malt.json"
    deps: [training/malt, data/test.spacy]
    outputs: [metrics/malt.json]

  - name: cross-validate-steimel
    help: "Cross-validate the GRU tagger of Steimel et al."
    script:
      - "python -m spacy lowres cross-validate data/train.spacy --config configs/steimel2020.cfg --seed ${vars.seed} --work training/runs --json metrics/steimel2020.json --report metrics/steimel2020.html"
    deps: [data/train.spacy, configs/steimel2020.cfg]
    outputs: [metrics/steimel2020.json, metrics/steimel2020.html]

  - name: compare-green
    help: "Set the ensemble of Green et al. against its members, on 18 splits with gold tags"
    script:
      - "python -m spacy lowres compare data/train.spacy --config configs/green2012.cfg --gold-tags --seed ${vars.seed} --work training/runs --json metrics/green2012.json --report metrics/green2012.html"
    deps: [data/train.spacy, configs/green2012.cfg]
    outputs: [metrics/green2012.json, metrics/green2012.html]

  - name: cross-validate-avinesh
    help: "Cross-validate the tagger, rules and chunker of Avinesh and Karthik"
    script:
      - "python -m spacy lowres cross-validate data/train.spacy --config configs/avinesh2007.cfg --seed ${vars.seed} --work training/runs --json metrics/avinesh2007.json --report metrics/avinesh2007.html"
    deps: [data/train.spacy, configs/avinesh2007.cfg]
    outputs: [metrics/avinesh2007.json, metrics/avinesh2007.html]
