// The measure form: the chosen assets' fields, and a row that maps each ticked target field.

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function choice(ariaLabel, values, chosen, onChoice) {
  const options = values.map((value) => new Option(value, value, false, value === chosen));
  return element("select", { ariaLabel, onchange: (e) => onChoice(e.target.value) }, ...options);
}

/** Gives a function that reads the mapping. */
export function mapFields(form) {
  const { assets, match, operators } = JSON.parse(form.dataset.choices);
  const ticked = (side) => [...form.querySelectorAll(`#${side} input:checked`)].map((box) => box.value);
  let pairs = match;

  function row(pair, sources) {
    const cells = [
      pair.target,
      choice(`Operator for ${pair.target}`, operators, pair.op, (op) => (pair.op = op)),
      choice(`Source for ${pair.target}`, sources, pair.source, (name) => (pair.source = name)),
    ];
    return element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
  }

  function showMapping() {
    const sources = ticked("source");
    pairs = (sources.length ? ticked("target") : []).flatMap((target) => {
      const kept = pairs.filter((pair) => pair.target === target && sources.includes(pair.source));
      const source = sources.includes(target) ? target : sources[0];
      return kept.length ? kept : [{ target, op: "==", source }];
    });
    form.querySelector("#mapping").replaceChildren(...pairs.map((pair) => row(pair, sources)));
  }

  for (const side of ["source", "target"]) {
    const select = form.querySelector(`#${side} select`);
    const showFields = () => {
      const boxes = (assets[select.value] ?? []).map(([value, type]) => {
        const checked = pairs.some((pair) => pair[side] === value);
        const box = element("input", { type: "checkbox", value, checked, onchange: showMapping });
        return element("label", {}, box, value, element("code", {}, type));
      });
      form.querySelector(`#${side} .fields`).replaceChildren(...boxes);
    };
    select.onchange = () => (showFields(), showMapping());
    showFields();
  }
  showMapping();
  return () => ({ match: pairs });
}
