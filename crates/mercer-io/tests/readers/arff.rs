//! The forms of ARFF hold what the plain table does.

use crate::*;

const HEAD: &str = "@relation r\n@attribute x numeric\n@attribute ward {'north wing',south}\n\
                    @attribute class {no,yes}\n@data\n";

#[test]
fn every_form_of_row_gives_the_same_examples() {
    let desk = Desk::new();
    let plain = summary(&desk.read("x,ward,label\n0,north wing,yes\n2.5,south,no\n", ""));
    for rows in [
        "0,'north wing',yes\n2.5,south,no\n",
        "0, north wing ,yes % a remark\n\n2.5,south,no\n",
        "0\t'north wing'\tyes\n2.5\tsouth\tno\n",
        "0 \"north wing\" yes\n2.5,\tsouth no\n",
        "{2 yes}\n{0 2.5, 1 south}\n",
    ] {
        assert_eq!(
            summary(&desk.read(format!("{HEAD}{rows}"), "")),
            plain,
            "{rows}"
        );
    }
    let remarks = "% How the data was gathered, and by whom.\n".repeat(2000);
    let long = format!("{remarks}{HEAD}{{2 yes}}\n2.5,south,no\n");
    assert_eq!(summary(&desk.read(long, "")), plain);
    desk.refuses(
        format!("{HEAD}{{3 1}}\n"),
        "",
        &["line 6", "`3`", "attribute"],
    );
    desk.refuses(format!("{HEAD}{{0 1\n"), "", &["line 6", "never closed"]);
}

#[test]
fn a_number_in_braces_is_a_weight_and_a_question_mark_no_class() {
    let rows = "1,south,no,{3}\n2,south,yes\n3,south,?\n{0 4}, {0.5}\n5,south,yes {2}\n";
    let data = Desk::new().read(format!("{HEAD}{rows}"), "need");
    assert_eq!(data.weights().unwrap(), [3.0, 1.0, 0.5, 2.0]);
    assert_eq!(labels(&data), ["no", "yes", "no", "yes"]);
    assert_eq!(ids(&data), ["0", "1", "3", "4"]);
}

#[test]
fn a_relational_attribute_holds_a_bag() {
    let desk = Desk::new();
    let file = "@relation r\n@attribute name {p,q}\n@attribute bag relational\n\
                @attribute x numeric\n@attribute y numeric\n@end bag\n@attribute class {0,1}\n\
                @data\np,\"1,2\\n3,4\",0\nq,'5,6',1\n";
    let long = desk.read("id,x,y,label\np,1,2,0\np,3,4,0\nq,5,6,1\n", "");
    assert_eq!(summary(&desk.read(file, "")), summary(&long));
    desk.refuses(file.replace("5,6", "5"), "", &["line 10", "1 value"]);
    assert!(corrupt("bags.arff", file.as_bytes(), 200, "") > 20);
}
