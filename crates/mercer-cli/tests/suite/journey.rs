//! From a file to a model, to predictions.

use crate::Desk;

#[test]
fn fit_inspect_predict_and_evaluate() {
    let desk = Desk::new();
    let mut fitted = desk.json("fit bags.csv -o m.mercer --group donor");
    // These are facts about the run, and all the rest are facts about the model.
    for key in ["device", "findings"] {
        assert!(fitted.as_object_mut().unwrap().remove(key).is_some());
    }
    assert_eq!(fitted, desk.json("inspect m.mercer"));
    assert_eq!(
        (
            fitted["universal"]["verdict"].as_str(),
            fitted["approximation"].is_null()
        ),
        (Some("yes"), true)
    );
    let lines = desk.ok("predict m.mercer bags.csv --scores --probabilities");
    assert!(
        lines.starts_with("id,prediction,score_large,score_small,p_large,p_small\n000,small,")
            && lines.lines().count() == 25
    );

    let [embedding, kernel, learner] =
        ["embedding", "kernel", "learner"].map(|key| fitted[key].as_str().unwrap());
    desk.ok(&format!(
        "fit bags.csv -o again.mercer --group donor --embedding {embedding} --kernel {kernel} \
         --learner {learner}"
    ));
    assert_eq!(
        desk.ok("predict again.mercer bags.csv"),
        desk.ok("predict m.mercer bags.csv")
    );

    let scored = desk.json("evaluate bags.csv --group donor --folds 3");
    assert_eq!(
        (scored["metric"].as_str(), scored["score"].as_f64()),
        (Some("accuracy"), Some(1.0))
    );
    assert_eq!(scored["baseline"]["name"], "bag means");
    let text = desk.ok("evaluate bags.csv --drop donor --test bags.csv");
    assert!(
        ["balanced accuracy", "AUC", "true \\ predicted"]
            .iter()
            .all(|word| text.contains(word)),
        "{text}"
    );
}

#[test]
fn every_command_that_computes_takes_a_device() {
    let desk = Desk::new();
    for line in ["fit bags.csv -o m.mercer", "gram bags.csv"] {
        let result = desk.json(&format!("{line} --drop donor --device cpu"));
        assert_eq!(result["device"], "cpu");
    }
    desk.write("two.txt", "1 1:0\n-1 1:1\n");
    for line in [
        "predict m.mercer bags.csv",
        "explain m.mercer bags.csv",
        "evaluate bags.csv --drop donor --folds 2",
        "project bags.csv --drop donor",
        "compare bags.csv --drop donor",
        "libsvm train two.txt two.model",
        "libsvm predict two.txt two.model out.txt",
    ] {
        desk.ok(&format!("{line} --device cpu"));
        let words = ["--device", "auto, cpu or gpu"];
        desk.refuses(&format!("{line} --device tpu"), 2, &words);
    }
}

#[test]
fn prediction_matches_columns_by_name() {
    let desk = Desk::new();
    desk.ok("fit bags.csv -o m.mercer --drop donor");
    desk.write("a.csv", "id,x,y\nq,2,0.5\nq,0,1\n");
    desk.write("b.csv", "y,note,id,x\n0.5,first,q,2\n1,second,q,0\n");
    assert_eq!(
        desk.ok("predict m.mercer a.csv --scores"),
        desk.ok("predict m.mercer b.csv --scores")
    );
    desk.write("c.csv", "id,x\nq,2\n");
    desk.refuses("predict m.mercer c.csv", 1, &["c.csv", "`y`"]);
}

#[test]
fn a_sample_sheet_gives_what_the_long_table_gives() {
    let desk = Desk::new();
    desk.write("long.csv", "id,x\na,1\nb,5\na,2\n");
    desk.write("a.csv", "x\n1\n2\n");
    desk.write("b.csv", "x\n5\n");
    desk.write("sheet.csv", "file,id\na.csv,a\nb.csv,b\n");
    assert_eq!(
        desk.ok("gram sheet.csv --embedding mean:gamma=1 --kernel linear"),
        desk.ok("gram long.csv --embedding mean:gamma=1 --kernel linear")
    );
    let described = desk.json("inspect sheet.csv");
    assert_eq!(
        (
            described["examples"].as_u64(),
            described["points"].as_u64(),
            described["columns"][0]["max"].as_f64()
        ),
        (Some(2), Some(3), Some(5.0))
    );
}

#[test]
fn regression_has_its_own_figures_and_intervals() {
    let desk = Desk::new();
    let rows: String = (0..60)
        .map(|i| {
            format!(
                "{},{:.3}\n",
                f64::from(i) / 10.0,
                (f64::from(i) / 10.0).sin()
            )
        })
        .collect();
    desk.write("wave.csv", &format!("x,label\n{rows}"));
    let scored = desk.json("evaluate wave.csv");
    assert!(
        scored["metric"] == "r2"
            && scored["score"].as_f64().unwrap() > 0.99
            && scored["metrics"]["mae"]["spread"].is_number()
    );
    desk.ok("fit wave.csv -o m.mercer");
    assert!(
        desk.ok("predict m.mercer wave.csv --intervals")
            .starts_with("id,prediction,lower,upper\n")
    );
    desk.refuses(
        "predict m.mercer wave.csv --probabilities",
        2,
        &["probabilities"],
    );
}

#[test]
fn text_that_a_spreadsheet_would_run_is_defused_but_numbers_are_not() {
    let desk = Desk::new();
    desk.write(
        "odd.csv",
        "id,label,x\n=1+1,+1,0\n@sum,+1,1\n-3,-1,8\nd,-1,9\n",
    );
    desk.ok("fit odd.csv -o m.mercer --kernel linear --learner svc:c=10");
    assert_eq!(
        desk.ok("predict m.mercer odd.csv"),
        "id,prediction\n'=1+1,+1\n'@sum,+1\n-3,-1\nd,-1\n"
    );
    assert!(
        desk.ok("predict m.mercer odd.csv --raw-csv")
            .contains("\n=1+1,+1\n")
    );
}

#[test]
fn completions_and_the_man_page_know_the_flags() {
    let desk = Desk::new();
    assert!(desk.ok("completions bash").contains("--example-weight"));
    let page = desk.ok("man");
    assert!(
        [
            "probabilities",
            "MERCER LIBSVM TRAIN",
            "mercer inspect cells.csv"
        ]
        .iter()
        .all(|part| page.contains(part))
    );
}

#[test]
fn labels_that_training_lacked_draw_a_warning_unless_they_are_true_and_false() {
    let desk = Desk::new();
    let bags = std::fs::read_to_string(desk.path("bags.csv")).unwrap();
    let respell = |name, small, large| {
        desk.write(name, &bags.replace("small", small).replace("large", large))
    };
    respell("a.csv", "True", "False");
    respell("b.csv", "TRUE", "FALSE");
    assert_eq!(
        desk.json("evaluate a.csv --drop donor --test b.csv")["score"],
        1.0
    );
    desk.ok("fit a.csv --drop donor -o m.mercer");
    for line in [
        "predict m.mercer bags.csv --quiet",
        "evaluate a.csv --drop donor --test bags.csv --quiet",
    ] {
        let said = String::from_utf8(desk.run(line).stderr).unwrap();
        assert!(
            said.contains("training did not have") && said.contains("`small`"),
            "{said}"
        );
    }
}

#[test]
fn a_model_of_kernel_values_predicts_from_the_transposed_matrix() {
    let desk = Desk::new();
    desk.write("old.csv", "id,label,x\na,u,0\nb,u,1\nc,v,8\nd,v,9\n");
    desk.write("new.csv", "id,x\ne,8.5\nf,0.5\ng,7\n");
    desk.ok("gram old.csv -o k.csv");
    desk.ok("gram old.csv new.csv --transpose -o rows.csv");
    desk.write("labels.txt", "u\nu\nv\nv\n");
    assert_eq!(
        desk.json("fit k.csv --labels labels.txt -o m.mercer")["universal"]["verdict"],
        "unproved"
    );
    assert_eq!(
        desk.ok("predict m.mercer rows.csv"),
        "id,prediction\ne,v\nf,u\ng,v\n"
    );
}

#[test]
fn explained_parts_are_places_in_the_file_after_subsampling() {
    let desk = Desk::new();
    desk.ok("fit bags.csv --drop donor --subsample 3 -o m.mercer");
    let parts = desk.json("explain m.mercer bags.csv")["examples"][0]["parts"].clone();
    let table = desk.ok("explain m.mercer bags.csv");
    let listed = table
        .lines()
        .skip(1)
        .take(3)
        .map(|line| line.split(',').nth(1).unwrap().parse::<u64>().unwrap());
    assert!(
        parts == listed.collect::<serde_json::Value>() && parts != serde_json::json!([0, 1, 2]),
        "{parts}"
    );
}
